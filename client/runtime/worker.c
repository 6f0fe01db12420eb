#include "client/runtime/worker.h"

#include "client/fold/functions.h"
#include "client/os/memory.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/heartbeat.h"
#include "client/runtime/rhythm.h"
#include "client/runtime/runtime.h"
#include "client/runtime/steward.h"
#include "client/runtime/thread.h"
#include "client/runtime/ticker.h"

#include <errno.h>

/* Waking costs more than a pass does, so an idle program gets fewer, and a busy one fewer sends. */
#define IDLE_AFTER_NS (300 * NS_PER_MS)
#define IDLE_PASS_NS (AUTOMATIC_FRAME_MS * NS_PER_MS)
#define SEND_NS (PASS_NS / 2)
#define HEARTBEAT_NS (300 * NS_PER_MS)
/* How long a flush or the exit waits: to connect, for any progress, and in all. */
#define CONNECT_PATIENCE_NS (250 * NS_PER_MS)
#define PATIENCE_NS (1500 * NS_PER_MS)
#define LONGEST_GOODBYE_NS (10 * NS_PER_S)

enum { SEND_BYTES = 256 << 10 };

struct worker {
    struct link *link;
    struct session *session;
    struct rhythm rhythm;
    uint64_t sent_ns;
    uint64_t busy_ns; /* when a pass last found an event or a mark of the program's */
    uint64_t marked_ns;
    uint64_t heartbeat_due_ns;
    bool heartbeat_owed;
    uint64_t heartbeats;
    uint64_t syncs;
};

static void show_life(void)
{
    atomic_fetch_add_explicit(&runtime.worker_passes, 1, memory_order_release);
}

/* Sends as much as the link takes without waiting. Returns whether it has been given everything. */
static bool send_session(struct worker *worker)
{
    struct link *link = worker->link;
    bool has_all = false;
    while (!has_all && link_can_take_more(link)) {
        pthread_mutex_lock(&runtime.session_lock);
        bool ok = cursor_catch_up(&link->cursor, worker->session, &link->out, SEND_BYTES);
        has_all = cursor_has_all(&link->cursor, worker->session);
        bool beat = ok && has_all && worker->heartbeat_owed;
        ok = ok && (!beat || heartbeat_write(worker->session, &link->out));
        pthread_mutex_unlock(&runtime.session_lock);
        if (!ok) {
            link_lacks_memory(link);
            return false;
        }
        worker->heartbeat_owed &= !beat;
        if (beat && link->sync_confirmed == link->sync_sent) {
            link_sync(link, ++worker->syncs);
        } else if (!has_all) {
            link_ask_for_progress(link);
        }
        link_exchange(link, false, false);
    }
    return has_all && link->state == LINK_UP;
}

/* Returns false where memory ran out before it had made every frame. */
static bool collect(struct worker *worker, unsigned flags)
{
    struct session *session = worker->session;
    uint64_t wanted = marks_pass(session->marks, clock_exact());
    bool more = true;
    while (more) {
        functions_resolve();
        pthread_mutex_lock(&runtime.session_lock);
        more = session_collect(session, flags) &&
               atomic_load_explicit(&session->marks->sealed, memory_order_relaxed) < wanted;
        tap_feed(!more && (flags & COLLECT_OPEN_ZONES));
        bool has_much = session->backlog.end - worker->link->cursor.position >= SEND_BYTES;
        pthread_mutex_unlock(&runtime.session_lock);

        if (has_much) {
            send_session(worker);
        }
        pthread_mutex_lock(&runtime.session_lock);
        backlog_trim(&session->backlog, worker->link->confirmed_position);
        pthread_mutex_unlock(&runtime.session_lock);
        show_life();
    }
    return atomic_load_explicit(&session->marks->sealed, memory_order_relaxed) >= wanted;
}

static bool is_worth_waiting(const struct link *link, uint64_t since_ns)
{
    uint64_t now_ns = os_monotonic_ns();
    if (link->state == LINK_CONNECTING) {
        return !link->unanswered && now_ns - link->dial.attempt_ns < CONNECT_PATIENCE_NS;
    }
    uint64_t progress_ns = link->progress_ns > since_ns ? link->progress_ns : since_ns;
    return link->state != LINK_DOWN && now_ns - progress_ns < PATIENCE_NS &&
           now_ns - since_ns < LONGEST_GOODBYE_NS;
}

static bool is_worth_another_try(const struct link *link, uint64_t since_ns, int tries)
{
    enum { MOST_TRIES = 32 };
    return link->state == LINK_DOWN &&
           (tries == 1 || (tries < MOST_TRIES && os_monotonic_ns() - since_ns < PATIENCE_NS));
}

static void say_goodbye(struct worker *worker)
{
    struct link *link = worker->link;
    link->said_goodbye = true;
    if (!wire_encode(&link->out, MESSAGE_GOODBYE, &goodbye_schema,
                     &(struct goodbye){worker->session->collected_ns})) {
        link_lacks_memory(link);
    }
}

/* Only a snapshot counts merged frames. And where time may run out, the totals must go first. */
static bool needs_snapshot(const struct worker *worker, bool last)
{
    const struct session *session = worker->session;
    pthread_mutex_lock(&runtime.session_lock);
    bool is_far_behind = session->backlog.end - worker->link->cursor.position > SEND_BYTES;
    bool needed = session->merged_frames || (last && is_far_behind);
    pthread_mutex_unlock(&runtime.session_lock);
    return needed;
}

/* Sends everything, then a sync or the goodbye, and waits for the answer to it. */
static void deliver(struct worker *worker, bool last)
{
    struct link *link = worker->link;
    uint64_t since_ns = os_monotonic_ns();
    link_exchange(link, false, true);
    /* Further tries are for a connection that had died unnoticed, or is cut on the way. */
    for (int tries = 0; tries == 0 || is_worth_another_try(link, since_ns, tries); tries++) {
        bool was_up = link->state == LINK_UP;
        bool was_connected = link->state >= LINK_GREETING;
        uint64_t progress_ns = link->progress_ns;
        link_exchange(link, true, true);
        worker->heartbeat_owed = true;
        link->cursor.has_snapshot &= !needs_snapshot(worker, last);
        uint64_t sync = 0;
        while (is_worth_waiting(link, since_ns) && (last || !sync || link->sync_confirmed < sync)) {
            was_up |= link->state == LINK_UP;
            if (!sync && send_session(worker)) {
                sync = ++worker->syncs;
                link_sync(link, sync);
                if (last && link->state == LINK_UP) {
                    say_goodbye(worker);
                }
            } else {
                link_wait(link, true, PASS_NS);
            }
            link_exchange(link, false, true);
            show_life();
        }
        /* A tunnel with no collector behind it also connects, so that alone is tried only twice. */
        was_connected |= link->progress_ns != progress_ns;
        if (!(was_up || link->lacked_memory || (was_connected && tries == 0)) ||
            (sync && link->sync_confirmed >= sync)) {
            return;
        }
    }
}

static void keep_house(struct worker *worker)
{
    /* Not at the start, which short programs would pay for, nor bit by bit, which looks like a
     * leak. */
    if (++worker->heartbeats == 2) {
        os_prefault(worker->session->marks, sizeof *worker->session->marks);
    }
    if (atomic_load_explicit(&runtime.has_realtime_channel, memory_order_relaxed)) {
        names_prefault();
    }
}

/* Returns how long it may then sleep: less when the rings fill fast, so that it keeps up. */
static uint64_t make_pass(struct worker *worker)
{
    struct session *session = worker->session;
    uint64_t now_ns = os_monotonic_ns();
    bool beat = now_ns >= worker->heartbeat_due_ns;
    if (beat) {
        worker->heartbeat_due_ns = now_ns + HEARTBEAT_NS;
        worker->heartbeat_owed = true;
        keep_house(worker);
    }
    threads_release_ended(beat);
    threads_notice_names(beat);
    link_exchange(worker->link, false, beat);

    pthread_mutex_lock(&runtime.session_lock);
    uint64_t sleep_ns = session_cut_automatically(session);
    pthread_mutex_unlock(&runtime.session_lock);
    collect(worker, beat ? COLLECT_OPEN_ZONES : 0);
    pthread_mutex_lock(&runtime.session_lock);
    struct load load = session->load;
    bool busy = load.events > 0 || session->marked_ns != worker->marked_ns;
    session->load = (struct load){0};
    worker->marked_ns = session->marked_ns;
    pthread_mutex_unlock(&runtime.session_lock);
    worker->busy_ns = busy ? now_ns : worker->busy_ns;
    bool idle = now_ns - worker->busy_ns > IDLE_AFTER_NS;
    atomic_store_explicit(&runtime.worker_idle, idle, memory_order_relaxed);
    uint64_t longest_ns = idle ? IDLE_PASS_NS : PASS_NS;
    sleep_ns = sleep_ns < longest_ns ? sleep_ns : longest_ns;

    uint64_t period_ns = rhythm_next_period_ns(&worker->rhythm, now_ns, &load);
    uint64_t due_ns = now_ns + period_ns;
    uint64_t done_ns = os_monotonic_ns();
    if (period_ns < PASS_NS && due_ns < done_ns + sleep_ns) {
        sleep_ns = due_ns > done_ns ? due_ns - done_ns : 0;
    }
    if (sleep_ns >= SEND_NS || now_ns - worker->sent_ns >= SEND_NS) {
        worker->sent_ns = now_ns;
        send_session(worker);
    }
    return sleep_ns;
}

static void doze(struct worker *worker, uint32_t seen_wakes, uint64_t sleep_ns)
{
    bool would_help = !worker->rhythm.has_no_free_core;
    atomic_store_explicit(&runtime.worker_would_help, would_help, memory_order_relaxed);
    os_wait(&runtime.worker_wake, seen_wakes, sleep_ns);
    if (would_help &&
        !atomic_exchange_explicit(&runtime.worker_would_help, false, memory_order_relaxed)) {
        rhythm_hurry(&worker->rhythm);
    }
}

void *worker_run(void *unused)
{
    os_name_own_thread("iprof-worker");
    this_thread.guarded = true;
    os_leave_descriptors();
    pthread_mutex_lock(&runtime.session_lock);
    identity_look_up(&runtime.identity);
    pthread_mutex_unlock(&runtime.session_lock);
    link_init(&runtime.link, &runtime.settings, &runtime.identity);
    struct worker worker = {.link = &runtime.link,
                            .session = runtime.session,
                            .rhythm = {.cpus = os_cpu_count(), .period_ns = PASS_NS}};
    if (runtime.settings.sampled_clock) {
        ticker_start();
    }

    for (;;) {
        uint32_t seen = atomic_load_explicit(&runtime.worker_wake, memory_order_acquire);
        uint32_t flushes = atomic_load_explicit(&runtime.flushes_wanted, memory_order_acquire);
        bool last = atomic_load_explicit(&runtime.stopping, memory_order_acquire);
        if (last || flushes != atomic_load_explicit(&runtime.flushes_done, memory_order_relaxed)) {
            unsigned flags = last ? COLLECT_OPEN_ZONES | COLLECT_IMPATIENT : COLLECT_OPEN_ZONES;
            threads_notice_names(true);
            /* Want of memory only puts frames off, unless there is no later pass. */
            for (int tries = 1; !collect(&worker, flags) && last && tries < 3; tries++) {
            }
            deliver(&worker, last);
            atomic_store_explicit(&runtime.flushes_done, flushes - 1, memory_order_release);
            os_wake(&runtime.flushes_done);
        }
        if (last) {
            ticker_stop();
            link_close(&runtime.link);
            return unused;
        }
        uint64_t sleep_ns = make_pass(&worker);
        if (sleep_ns >= SHORTEST_SLEEP_NS && !link_wait(worker.link, false, sleep_ns)) {
            doze(&worker, seen, sleep_ns);
        }
    }
}

void iprof_flush(void)
{
    if (runtime_state() != RUNTIME_RUNNING || this_thread.guarded) {
        return;
    }
    struct guard guard = guard_enter();
    bool has_steward = steward_start();
    guard_leave(&guard);
    marks_add(runtime.marks, MARK_AUTOMATIC, clock_exact());
    uint32_t ticket =
        atomic_fetch_add_explicit(&runtime.flushes_wanted, 1, memory_order_acq_rel) + 1;
    os_wake(&runtime.worker_wake);
    uint64_t deadline_ns = os_monotonic_ns() + PATIENCE_NS + CONNECT_PATIENCE_NS;
    while (has_steward) {
        uint32_t done = atomic_load_explicit(&runtime.flushes_done, memory_order_acquire);
        uint64_t now_ns = os_monotonic_ns();
        if ((int32_t)(done - ticket) >= 0 || now_ns >= deadline_ns) {
            break;
        }
        os_wait(&runtime.flushes_done, done, deadline_ns - now_ns);
    }
    errno = guard.saved_errno;
}
