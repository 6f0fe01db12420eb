#include "client/runtime/own_threads.h"

#include "client/host/log.h"
#include "client/os/file.h"
#include "client/os/lock.h"
#include "client/os/reentry.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/monitor.h"
#include "client/runtime/ticker.h"
#include "client/runtime/worker.h"

#define STUCK_NS (900 * NS_PER_MS)
#define LONGEST_WAIT_NS (20 * NS_PER_S)
#define OFFER_INTERVAL_NS (20 * NS_PER_MS)

enum {
    /* libdw and the demangler recurse on the worker, and the monitor calls the log callback. */
    WORKER_STACK_BYTES = 512 << 10,
    MONITOR_STACK_BYTES = 256 << 10,
    STACK_TO_WORK_BYTES = 96 << 10,
    /* So many offers are each looked into, and so many follow each other event by event. */
    PROMPT_OFFERS = 64,
    EAGER_OFFERS = 4096,
};

/* Guards the rest. Its holder has its signals blocked, but may wait for the allocator. */
static struct os_lock lock;
static struct os_thread worker = {"iprof-worker", worker_run, .stack_bytes = WORKER_STACK_BYTES};
static struct os_thread monitor = {"iprof-monitor", monitor_run,
                                   .stack_bytes = MONITOR_STACK_BYTES};
static bool has_finished; /* the goodbye is said, and nothing has started since */

/* The link's descriptor while no worker has it. The program can close it, hence the id. */
static struct {
    int fd;
    struct os_file_id id;
} parked;

/* Relaxed: each is looked at again under the lock, or only paces the offers. */
static _Atomic unsigned holds, offers;
static _Atomic uint64_t next_offer_ns;
static _Atomic bool is_loaded, events_may_start;

static void park(int fd)
{
    parked.fd = fd;
    parked.id = os_status(fd).id;
}

static int unpark(void)
{
    int fd =
        parked.id.inode && os_is_same_file(os_status(parked.fd).id, parked.id) ? parked.fd : -1;
    parked.id = (struct os_file_id){0};
    return fd;
}

static void give_order(enum order order)
{
    atomic_store_explicit(&runtime.order, order, memory_order_release);
    if (order != ORDER_WORK) {
        os_wake(&runtime.worker_wake);
        os_wake(&log_waiting);
    }
}

static bool start_worker(void)
{
    int fd = unpark();
    uint32_t seen = atomic_load_explicit(&worker_handover.taken, memory_order_acquire);
    worker_handover.fd = fd;
    if (!os_thread_start(&worker)) {
        park(fd);
        return false;
    }
    /* The program must not get its table back with our descriptor in it. */
    for (uint64_t waited_ns = 0; fd >= 0 && waited_ns < LONGEST_WAIT_NS; waited_ns += STUCK_NS) {
        os_wait(&worker_handover.taken, seen, STUCK_NS);
        if (atomic_load_explicit(&worker_handover.taken, memory_order_acquire) != seen) {
            os_close(worker_handover.shares_table ? -1 : fd);
            break;
        }
    }
    return true;
}

static bool start_all(void)
{
    bool some_are_leaving =
        runtime_order() != ORDER_WORK && (os_thread_runs(&worker) || os_thread_runs(&monitor));
    if (runtime_state() != RUNTIME_RUNNING || some_are_leaving ||
        atomic_load_explicit(&holds, memory_order_relaxed) > 0) {
        return false;
    }
    give_order(ORDER_WORK);
    has_finished = false;
    /* The monitor first, as a worker alone would keep the process alive after its last thread. */
    if (!(os_thread_runs(&monitor) || os_thread_start(&monitor)) ||
        !(os_thread_runs(&worker) || start_worker())) {
        return false;
    }
    if (runtime.settings.sampled_clock) {
        ticker_start();
    }
    atomic_store_explicit(&runtime.threads_are_due, false, memory_order_relaxed);
    atomic_store_explicit(&offers, 0, memory_order_relaxed);
    return true;
}

bool own_threads_start(void)
{
    os_lock(&lock);
    bool started = start_all() || atomic_load_explicit(&holds, memory_order_relaxed) > 0;
    os_unlock(&lock);
    return started;
}

static bool may_start_here(const struct guard *guard)
{
    return !guard->was_guarded && atomic_load_explicit(&is_loaded, memory_order_relaxed) &&
           os_may_allocate(&guard->programs);
}

bool own_threads_offer_start(const struct guard *guard, enum start_occasion occasion)
{
    if (!own_threads_are_due() ||
        (occasion == START_AT_EVENT &&
         !atomic_load_explicit(&events_may_start, memory_order_relaxed))) {
        return false;
    }
    unsigned made = atomic_load_explicit(&offers, memory_order_relaxed);
    atomic_store_explicit(&offers, made + (made < EAGER_OFFERS), memory_order_relaxed);
    uint64_t now_ns = os_monotonic_ns();
    if (made < PROMPT_OFFERS ||
        now_ns >= atomic_load_explicit(&next_offer_ns, memory_order_relaxed)) {
        atomic_store_explicit(&next_offer_ns, now_ns + OFFER_INTERVAL_NS, memory_order_relaxed);
        if (may_start_here(guard) && os_try_lock(&lock)) {
            start_all();
            os_unlock(&lock);
        }
    }
    return own_threads_are_due() && made < EAGER_OFFERS;
}

/* A number that changes while the worker gets on with its work. One pass can take seconds. */
static uint64_t signs_of_life(void)
{
    return atomic_load_explicit(&runtime.worker_passes, memory_order_acquire) +
           os_thread_cpu_ns(&worker) / (10 * NS_PER_MS);
}

/* The worker keeps its own deadlines, unless it needs a lock that the waiting thread holds. */
static bool while_worker_lives(bool (*wait)(void))
{
    uint64_t deadline_ns = os_monotonic_ns() + LONGEST_WAIT_NS;
    for (uint64_t signs = signs_of_life(); !wait();) {
        uint64_t before = signs;
        signs = signs_of_life();
        if (signs == before || os_monotonic_ns() > deadline_ns) {
            return false;
        }
    }
    return true;
}

static bool await_lock(void)
{
    return os_lock_within(&lock, STUCK_NS);
}

static bool await_worker(void)
{
    return os_thread_await(&worker, STUCK_NS);
}

/* Where no thread can be had: in a handler, at a limit, or after unshare(CLONE_NEWPID). */
static void work_here(const struct guard *guard, bool is_last)
{
    if (!os_is_on_small_stack(STACK_TO_WORK_BYTES) &&
        (!worker_allocates() || os_may_allocate(&guard->programs))) {
        park(worker_deliver_here(unpark(), is_last));
    }
}

static bool end_all(const struct guard *guard, enum order order)
{
    bool has_work = runtime.sender && !has_finished;
    if (order == ORDER_PAUSE && own_threads_are_due() && may_start_here(guard)) {
        /* The file or the connection must be opened with the rights that the program has now. */
        start_all();
    }
    bool had_worker = os_thread_runs(&worker);
    /* One that is still there from an earlier order may yet use the inbox that it was given. */
    bool hands_over = had_worker && order == ORDER_PAUSE && runtime_order() == ORDER_WORK;
    if (hands_over) {
        os_inbox_open(&worker_handover.inbox);
    }
    give_order(order);
    ticker_stop();
    bool ended = while_worker_lives(await_worker);
    if (hands_over) {
        park(os_inbox_close(&worker_handover.inbox));
    }
    /* On the monitor itself, as in a log callback that exits, this fails at once. */
    os_thread_await(&monitor, STUCK_NS);
    if (order == ORDER_FINISH && has_work && !had_worker) {
        if (may_start_here(guard) && start_worker()) {
            ended = while_worker_lives(await_worker);
        } else {
            work_here(guard, true);
        }
    }
    has_finished |= order == ORDER_FINISH && runtime.sender;
    return ended;
}

bool own_threads_hold(const struct guard *guard, enum order order)
{
    bool is_locked = while_worker_lives(await_lock);
    bool ended = is_locked && end_all(guard, order);
    atomic_fetch_add_explicit(&holds, 1, memory_order_relaxed);
    if (is_locked) {
        os_unlock(&lock);
    }
    return ended;
}

void own_threads_release(const struct guard *guard)
{
    atomic_fetch_sub_explicit(&holds, 1, memory_order_relaxed);
    if (runtime_state() != RUNTIME_RUNNING) {
        return;
    }
    atomic_store_explicit(&runtime.threads_are_due, true, memory_order_relaxed);
    if (await_lock()) {
        has_finished = false;
        if (may_start_here(guard)) {
            start_all();
        }
        os_unlock(&lock);
    }
}

void own_threads_flush(const struct guard *guard)
{
    uint32_t ticket =
        atomic_fetch_add_explicit(&runtime.flushes_wanted, 1, memory_order_acq_rel) + 1;
    uint64_t deadline_ns = os_monotonic_ns() + LONGEST_FLUSH_NS;
    if (own_threads_are_due() && await_lock()) {
        bool is_alone = !(may_start_here(guard) && start_all()) && !os_thread_runs(&worker) &&
                        atomic_load_explicit(&holds, memory_order_relaxed) == 0 &&
                        runtime_state() == RUNTIME_RUNNING;
        if (is_alone) {
            work_here(guard, false);
        }
        os_unlock(&lock);
        if (is_alone) {
            return;
        }
    }
    os_wake(&runtime.worker_wake);
    for (;;) {
        uint32_t done = atomic_load_explicit(&runtime.flushes_done, memory_order_acquire);
        uint64_t now_ns = os_monotonic_ns();
        if ((int32_t)(done - ticket) >= 0 || now_ns >= deadline_ns) {
            return;
        }
        os_wait(&runtime.flushes_done, done, deadline_ns - now_ns);
    }
}

void own_threads_on_load(bool allocator_has_zones)
{
    atomic_store_explicit(&is_loaded, true, memory_order_relaxed);
    atomic_store_explicit(&events_may_start, !allocator_has_zones, memory_order_relaxed);
}

void own_threads_on_fork(void)
{
    os_reset_lock(&lock);
    os_thread_forget(&worker);
    os_thread_forget(&monitor);
    os_close(unpark());
    has_finished = false;
    atomic_store_explicit(&holds, 0, memory_order_relaxed);
    atomic_store_explicit(&offers, 0, memory_order_relaxed);
    atomic_store_explicit(&runtime.threads_are_due, false, memory_order_relaxed);
    ticker_on_fork();
    worker_on_fork();
}
