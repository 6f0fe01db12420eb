#include "client/runtime/steward.h"

#include "client/host/guard.h"
#include "client/host/log.h"
#include "client/os/sanitizer.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/runtime.h"
#include "client/runtime/worker.h"

#include <stdlib.h>

#define WATCH_NS (250 * NS_PER_MS)
#define STUCK_NS (900 * NS_PER_MS)
#define LONGEST_JOIN_NS (20 * NS_PER_S)

struct own_thread {
    pthread_t id;
    bool exists;
};

/* Guards both. Nothing that holds it waits for the program. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct own_thread steward, worker;

static bool start(struct own_thread *thread, void *(*run)(void *))
{
    pthread_mutex_lock(&lock);
    bool exists = thread->exists = thread->exists || os_start_thread(&thread->id, run, NULL);
    pthread_mutex_unlock(&lock);
    return exists;
}

/* A number that changes while the thread gets on with its work. One pass can take seconds. */
static uint64_t signs_of_life(const struct own_thread *thread, pthread_t id)
{
    return thread == &worker ? atomic_load_explicit(&runtime.worker_passes, memory_order_acquire) +
                                   os_thread_cpu_ns(id) / (10 * NS_PER_MS)
                             : 0;
}

/* Waits for as long as the worker shows signs of life, since it keeps its own deadlines. */
static bool join(struct own_thread *thread)
{
    pthread_mutex_lock(&lock);
    struct own_thread found = *thread;
    pthread_mutex_unlock(&lock);
    if (!found.exists || pthread_equal(found.id, pthread_self())) {
        return true;
    }
    uint64_t deadline_ns = os_monotonic_ns() + LONGEST_JOIN_NS;
    uint64_t signs = signs_of_life(thread, found.id);
    while (!os_join_thread(found.id, STUCK_NS)) {
        uint64_t before = signs;
        signs = signs_of_life(thread, found.id);
        if (signs == before || os_monotonic_ns() > deadline_ns) {
            return false;
        }
    }
    pthread_mutex_lock(&lock);
    thread->exists = false;
    pthread_mutex_unlock(&lock);
    return true;
}

static void *run_steward(void *unused)
{
    os_name_own_thread("iprof-steward");
    this_thread.guarded = true;
    for (;;) {
        uint32_t seen = atomic_load_explicit(&log_waiting, memory_order_acquire);
        if (atomic_load_explicit(&runtime.stopping, memory_order_acquire)) {
            return unused;
        }
        bool has_worker = runtime_state() == RUNTIME_RUNNING && start(&worker, worker_run);
        log_deliver();
        os_wait(&log_waiting, seen, has_worker ? NS_PER_S : WATCH_NS);
        if (os_only_own_threads_left()) {
            /* What the C library does as the last thread ends, had ours not been there. */
            this_thread.guarded = false;
            sanitizer_look_back();
            exit(0);
        }
    }
}

bool steward_start(void)
{
    bool started = start(&steward, run_steward);
    atomic_store_explicit(&runtime.steward_due_ns, started ? 0 : os_monotonic_ns() + WATCH_NS,
                          memory_order_relaxed);
    return started;
}

void steward_start_if_due(void)
{
    uint64_t due_ns = atomic_load_explicit(&runtime.steward_due_ns, memory_order_relaxed);
    if (!this_thread.guarded && os_monotonic_ns() >= due_ns) {
        struct guard guard = guard_enter();
        steward_start();
        guard_leave(&guard);
    }
}

bool steward_stop(bool finish)
{
    atomic_store_explicit(&runtime.stopping, true, memory_order_release);
    os_wake(&log_waiting);
    os_wake(&runtime.worker_wake);
    bool has_worker = finish && start(&worker, worker_run);
    bool ended = join(&steward);
    if (finish && !has_worker) {
        /* At a limit on threads, the steward has just made room for it. */
        start(&worker, worker_run);
    }
    ended = join(&worker) && ended;
    if (ended) {
        atomic_store_explicit(&runtime.stopping, false, memory_order_release);
    }
    return ended;
}

void steward_on_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    steward.exists = worker.exists = false;
}
