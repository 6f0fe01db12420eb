#include "client/runtime/worker.h"

#include "client/base/order.h"
#include "client/fold/functions.h"
#include "client/host/guard.h"
#include "client/os/file.h"
#include "client/os/lock.h"
#include "client/os/memory.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/heartbeat.h"
#include "client/runtime/pass_period.h"
#include "client/runtime/requests.h"
#include "client/runtime/runtime.h"
#include "client/runtime/tap.h"
#include "client/runtime/upkeep.h"
#include "client/send/frames.h"

/*
 * A crash gives no warning, so what has ended must be on its way within 10 ms, or 50 ms without
 * frames. Waking is costly, so the worker sleeps until the next frame is due, and from then on
 * glances whether there is news. While the program is idle it rests, and the next event wakes it.
 */
#define FRAMES_PAUSED_AFTER_NS (60 * NS_PER_MS)
#define IDLE_AFTER_NS (300 * NS_PER_MS)
#define IDLE_GLANCE_NS (8 * NS_PER_MS)
#define HEARTBEAT_NS (300 * NS_PER_MS)
#define SEND_NS (2 * NS_PER_MS)
/* How long a flush or the exit waits: to connect, for any progress, and in all. */
#define CONNECT_PATIENCE_NS (250 * NS_PER_MS)
#define PATIENCE_NS (LONGEST_FLUSH_NS - CONNECT_PATIENCE_NS)
#define LONGEST_GOODBYE_NS (10 * NS_PER_S)

enum { SEND_BYTES = 256 << 10 };

/* It lasts as long as the session, through every thread that does the work. */
static struct worker {
    struct link *link;
    struct sender *sender;
    struct pass_period period;
    uint64_t pass_due_ns;
    uint64_t sent_ns;
    uint64_t busy_ns;      /* when a pass last found an event or a mark of the program's */
    uint64_t frame_ns;     /* when it last found that the program had ended a frame, */
    uint64_t own_frame_ns; /* and that a channel had */
    uint64_t marked_ns;
    double ns_per_tick; /* the sender's, for use without its lock */
    uint64_t heartbeat_due_ns;
    bool heartbeat_owed;
    bool running_frame_owed;
    uint64_t running_frame_ns; /* when the receiver last got up to date, by that or by a cut */
    uint64_t heartbeats;
    uint64_t syncs;
} the_worker;

struct worker_handover worker_handover;

static void show_life(void)
{
    atomic_fetch_add_explicit(&runtime.worker_passes, 1, memory_order_release);
}

static bool program_marks_frames(const struct worker *worker)
{
    return atomic_load_explicit(&worker->sender->marks->program_marks, memory_order_seq_cst);
}

/* Sends as much as the link takes without waiting. Returns whether it has been given everything. */
static bool send_session(struct worker *worker)
{
    struct link *link = worker->link;
    bool has_all = false;
    while (!has_all && link_can_take_more(link)) {
        os_lock(&runtime.sender_lock);
        bool ok = cursor_catch_up(&link->cursor, worker->sender, &link->out, SEND_BYTES);
        has_all = cursor_has_all(&link->cursor, worker->sender);
        bool beat = ok && has_all && worker->heartbeat_owed;
        ok = ok && (!beat || heartbeat_write(worker->sender, &link->out));
        if (ok && has_all && (worker->running_frame_owed || worker->sender->must_retract)) {
            worker->running_frame_owed = false;
            ok = frames_write_running(worker->sender, &link->out);
            if (worker->sender->has_large_frame && !program_marks_frames(worker)) {
                worker->pass_due_ns = 0;
            }
        }
        os_unlock(&runtime.sender_lock);
        if (!ok) {
            link_lacks_memory(link);
            return false;
        }
        worker->heartbeat_owed &= !beat;
        /* The backlog stays small, and in the cache, only if what is sent is soon confirmed. */
        bool has_sent_much = link->cursor.position - link->confirmed_position >= SEND_BYTES;
        if ((beat || (has_all && has_sent_much)) && link->sync_confirmed == link->sync_sent) {
            link_sync(link, ++worker->syncs);
        } else if (!has_all || has_sent_much) {
            link_ask_for_progress(link);
        }
        link_exchange(link, false, false);
    }
    return has_all && link->state == LINK_UP;
}

/* Returns false where memory ran out before it had made every frame. */
static bool collect(struct worker *worker, unsigned flags)
{
    struct sender *sender = worker->sender;
    uint64_t wanted = marks_pass(sender->marks, clock_exact());
    bool more = true;
    while (more) {
        functions_resolve();
        os_lock(&runtime.sender_lock);
        more = sender_collect(sender, flags) &&
               atomic_load_explicit(&sender->marks->sealed, memory_order_relaxed) < wanted;
        tap_feed(!more && (flags & COLLECT_OPEN_ZONES));
        bool has_much = sender->backlog.end - worker->link->cursor.position >= SEND_BYTES;
        os_unlock(&runtime.sender_lock);

        if (has_much) {
            send_session(worker);
        }
        os_lock(&runtime.sender_lock);
        backlog_trim(&sender->backlog, worker->link->confirmed_position);
        os_unlock(&runtime.sender_lock);
        show_life();
    }
    return atomic_load_explicit(&sender->marks->sealed, memory_order_relaxed) >= wanted;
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
                     &(struct goodbye){worker->sender->collected_ns})) {
        link_lacks_memory(link);
    }
}

/* Only a snapshot counts merged frames. And where time may run out, the totals must go first. */
static bool needs_snapshot(const struct worker *worker, bool last)
{
    const struct sender *sender = worker->sender;
    os_lock(&runtime.sender_lock);
    bool is_far_behind = sender->backlog.end - worker->link->cursor.position > SEND_BYTES;
    bool needed = sender->merged_frames || (last && is_far_behind);
    os_unlock(&runtime.sender_lock);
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

static bool has_realtime_channel(void)
{
    return atomic_load_explicit(&runtime.realtime_channels, memory_order_relaxed) > 0;
}

/* For threads that may not take a page fault. */
static void prefault(struct worker *worker)
{
    /* Short programs should not pay for it, and bit by bit it would look like a leak. */
    if (++worker->heartbeats == 2) {
        os_prefault(worker->sender->marks, sizeof *worker->sender->marks);
    }
    if (has_realtime_channel()) {
        names_prefault();
    }
}

static bool is_idle(const struct worker *worker, uint64_t now_ns)
{
    return now_ns - worker->busy_ns > IDLE_AFTER_NS;
}

/* Also sets when the next is due: sooner when the rings fill fast, so that it keeps up. */
static void make_pass(struct worker *worker, uint64_t now_ns)
{
    struct sender *sender = worker->sender;
    bool beat = now_ns >= worker->heartbeat_due_ns;
    if (beat) {
        worker->heartbeat_due_ns = now_ns + HEARTBEAT_NS;
        worker->heartbeat_owed = true;
        prefault(worker);
        os_follow_capabilities();
    }
    upkeep_release_ended(beat);
    upkeep_notice_names(beat);
    link_exchange(worker->link, false,
                  beat || worker->link->sync_confirmed != worker->link->sync_sent);

    bool has_frame = atomic_exchange_explicit(&runtime.has_own_frame, false, memory_order_relaxed);
    worker->own_frame_ns = has_frame ? now_ns : worker->own_frame_ns;
    os_lock(&runtime.sender_lock);
    uint64_t until_cut_ns = sender_cut_automatically(sender);
    os_unlock(&runtime.sender_lock);
    collect(worker, beat ? COLLECT_OPEN_ZONES : 0);
    os_lock(&runtime.sender_lock);
    struct load load = sender->load;
    bool is_cut_early = sender->has_large_frame && !program_marks_frames(worker);
    if (sender->marked_ns != worker->marked_ns) {
        has_frame = true;
        pass_period_expect_frame(&worker->period, os_monotonic_ns(),
                                 (sender->marked_ns - worker->marked_ns) / larger(load.marks, 1),
                                 sender->collected_ns - sender->marked_ns);
    }
    sender->load = (struct load){0};
    worker->marked_ns = sender->marked_ns;
    worker->ns_per_tick = sender->calibration.ns_per_tick;
    os_unlock(&runtime.sender_lock);
    worker->frame_ns = has_frame ? now_ns : worker->frame_ns;
    worker->busy_ns = has_frame || load.events > 0 ? now_ns : worker->busy_ns;

    /* Another frame makes the receiver forget the running one. */
    bool is_stale = has_frame || now_ns - worker->running_frame_ns >= PASS_NS / 2;
    if (load.marks > 0 || (is_stale && now_ns - worker->busy_ns < AUTOMATIC_FRAME_MS * NS_PER_MS)) {
        worker->running_frame_owed = load.marks == 0 && !is_cut_early;
        worker->running_frame_ns = now_ns;
    }

    uint64_t period_ns = pass_period_next_ns(&worker->period, now_ns, &load);
    bool idle = is_idle(worker, now_ns);
    worker->pass_due_ns = now_ns + smaller(idle ? HEARTBEAT_NS : period_ns, until_cut_ns);
    /* An idle program's frames hold no call, so they can wait for the heartbeat. */
    bool may_wait =
        idle ? !worker->heartbeat_owed : period_ns < SEND_NS && now_ns - worker->sent_ns < SEND_NS;
    if (!may_wait) {
        worker->sent_ns = now_ns;
        send_session(worker);
    }
}

static bool has_unfolded_events(void)
{
    bool any = false;
    for (uint32_t i = 0; !any && i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        if (channel) {
            os_lock(&channel->lock);
            any = ring_head(&channel->ring) != channel->fold.tail;
            os_unlock(&channel->lock);
        }
    }
    return any;
}

static bool has_news(const struct worker *worker, uint64_t now_ns)
{
    struct marks *marks = worker->sender->marks;
    return atomic_load_explicit(&marks->count, memory_order_seq_cst) !=
               atomic_load_explicit(&marks->sealed, memory_order_relaxed) ||
           atomic_load_explicit(&runtime.has_own_frame, memory_order_relaxed) ||
           (is_idle(worker, now_ns) && has_unfolded_events());
}

/*
 * An edge after a pause is past its deadline, and so takes the slow path that wakes it. One that
 * has just missed the announcement is found by the glance that follows that.
 */
static bool may_rest(bool can_be_woken)
{
    return atomic_exchange_explicit(&runtime.worker_rests, can_be_woken, memory_order_relaxed) &&
           can_be_woken;
}

/* A real-time thread may not wake it, and a channel's frequent frames should not have to. */
static uint64_t longest_sleep_ns(const struct worker *worker, uint64_t now_ns, bool has_realtime)
{
    if (now_ns - worker->frame_ns >= (has_realtime ? IDLE_AFTER_NS : FRAMES_PAUSED_AFTER_NS)) {
        return has_realtime ? IDLE_GLANCE_NS : PASS_NS;
    }
    return has_realtime || now_ns - worker->own_frame_ns < FRAMES_PAUSED_AFTER_NS
               ? FRAME_GLANCE_NS
               : pass_period_until_frame_ns(&worker->period, now_ns);
}

/* Has the marks wake it that would wait for longer than a glance. False if one came before that. */
static bool await_marks(const struct worker *worker, uint64_t sleep_ns)
{
    struct marks *marks = worker->sender->marks;
    double ticks = (double)(int64_t)(sleep_ns - FRAME_GLANCE_NS) / worker->ns_per_tick;
    uint64_t until = ticks > 0 ? clock_exact() + (uint64_t)ticks : 0;
    atomic_store_explicit(&runtime.worker_awaits_marks_until, until, memory_order_seq_cst);
    return !until || (!atomic_load_explicit(&runtime.has_own_frame, memory_order_seq_cst) &&
                      (!program_marks_frames(worker) ||
                       atomic_load_explicit(&marks->count, memory_order_seq_cst) ==
                           atomic_load_explicit(&marks->sealed, memory_order_relaxed)));
}

static void doze(struct worker *worker, uint32_t seen_wakes)
{
    uint64_t now_ns = os_monotonic_ns();
    bool has_realtime = has_realtime_channel();
    bool rests = may_rest(is_idle(worker, now_ns) && !has_realtime && clock_is_running());
    uint64_t sleep_ns = worker->pass_due_ns > now_ns ? worker->pass_due_ns - now_ns : 0;
    sleep_ns = rests ? sleep_ns : smaller(sleep_ns, longest_sleep_ns(worker, now_ns, has_realtime));
    sleep_ns = await_marks(worker, sleep_ns) ? sleep_ns : smaller(sleep_ns, SEND_NS);
    if (sleep_ns < SHORTEST_SLEEP_NS) {
        worker->pass_due_ns = 0;
    } else if (link_wait(worker->link, false, smaller(sleep_ns, FRAME_GLANCE_NS * 2))) {
        link_exchange(worker->link, false, false);
        send_session(worker);
    } else {
        bool would_help = !worker->period.has_no_free_core;
        atomic_store_explicit(&runtime.worker_would_help, would_help, memory_order_relaxed);
        os_wait(&runtime.worker_wake, seen_wakes, sleep_ns);
        if (would_help &&
            !atomic_exchange_explicit(&runtime.worker_would_help, false, memory_order_relaxed)) {
            pass_period_restart(&worker->period);
            worker->pass_due_ns = 0;
        }
    }
}

static struct worker *take_up_work(int fd)
{
    struct worker *worker = &the_worker;
    if (!worker->sender) {
        *worker = (struct worker){.link = &runtime.link,
                                  .sender = runtime.sender,
                                  .period = {.cpus = os_cpu_count(), .period_ns = PASS_NS}};
    }
    worker->pass_due_ns = 0;
    worker->busy_ns = os_monotonic_ns();
    os_lock(&runtime.sender_lock);
    identity_look_up(&runtime.identity);
    os_unlock(&runtime.sender_lock);
    worker->link->serve = requests_serve;
    link_open(worker->link, &runtime.settings, &runtime.identity, fd);
    return worker;
}

static void flush(struct worker *worker, bool last)
{
    uint32_t flushes = atomic_load_explicit(&runtime.flushes_wanted, memory_order_acquire);
    worker->running_frame_owed = false;
    unsigned flags = COLLECT_OPEN_ZONES | COLLECT_CALLS | (last ? COLLECT_IMPATIENT : 0U);
    upkeep_notice_names(true);
    /* Want of memory only puts frames off, unless there is no later pass. */
    for (int tries = 1; !collect(worker, flags) && last && tries < 3; tries++) {
    }
    deliver(worker, last);
    if (last) {
        link_close(worker->link);
    }
    atomic_store_explicit(&runtime.flushes_done, flushes - 1, memory_order_release);
    os_wake(&runtime.flushes_done);
}

void worker_run(void)
{
    this_thread.guarded = true;
    int fd = worker_handover.fd;
    worker_handover.shares_table = !os_leave_descriptors(fd);
    os_wake(&worker_handover.taken);
    struct worker *worker = take_up_work(fd);
    for (;;) {
        uint32_t seen = atomic_load_explicit(&runtime.worker_wake, memory_order_acquire);
        enum order order = runtime_order();
        if (order == ORDER_FINISH) {
            flush(worker, true);
            return;
        }
        if (atomic_load_explicit(&runtime.flushes_wanted, memory_order_acquire) !=
            atomic_load_explicit(&runtime.flushes_done, memory_order_relaxed)) {
            flush(worker, false);
        }
        uint64_t now_ns = os_monotonic_ns();
        if (now_ns >= worker->pass_due_ns || has_news(worker, now_ns)) {
            make_pass(worker, now_ns);
        }
        if (order == ORDER_PAUSE) {
            functions_resolve(); /* while the program's files can still be opened */
            break;
        }
        doze(worker, seen);
    }
    fd = link_park(worker->link);
    os_inbox_send(&worker_handover.inbox, fd);
    os_close(fd);
}

int worker_deliver_here(int fd, bool is_last)
{
    flush(take_up_work(fd), is_last);
    return is_last ? -1 : link_park(&runtime.link);
}

bool worker_allocates(void)
{
    return functions_source() || tap_has_reader() ||
           (!runtime.settings.file[0] && dial_needs_resolver(&runtime.settings.address));
}

void worker_on_fork(void)
{
    the_worker.sender = NULL;
}
