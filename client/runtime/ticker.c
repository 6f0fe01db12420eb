#include "client/runtime/ticker.h"

#include "client/base/problems.h"
#include "client/base/sampling.h"
#include "client/host/guard.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/pace.h"
#include "client/runtime/runtime.h"

static pthread_t thread;
static bool exists;             /* the worker's alone */
static _Atomic uint32_t wanted; /* 0, until os_wake releases a stop to the acquire in run */
static _Atomic uint64_t sampled_ns, exact_ns; /* relaxed */

static uint64_t count_marks(void)
{
    return atomic_load_explicit(&runtime.marks->program_marks, memory_order_relaxed)
               ? atomic_load_explicit(&runtime.marks->count, memory_order_relaxed)
               : 0;
}

static void *run(void *unused)
{
    os_name_own_thread("iprof-ticker");
    this_thread.guarded = true;
    os_want_prompt_wakes();
    struct pace pace = pace_start(os_random(), os_monotonic_ns(), count_marks());
    while (atomic_load_explicit(&wanted, memory_order_acquire) == 0 &&
           runtime_state() == RUNTIME_RUNNING) {
        bool was_exact = pace.handed_over;
        uint64_t wait_ns = pace_next_wait_ns(&pace);
        sampling_tick(pace.last_ns, wait_ns, was_exact);
        os_wait(&wanted, 0, wait_ns);
        uint64_t now_ns = os_monotonic_ns();
        atomic_fetch_add_explicit(was_exact ? &exact_ns : &sampled_ns, now_ns - pace.last_ns,
                                  memory_order_relaxed);
        pace_update(&pace, now_ns, sampling_take_delay_ns(now_ns), count_marks());
        if (pace.handed_over && !was_exact) {
            problem_add(PROBLEM_SAMPLING_PAUSED, 1);
        }
    }
    sampling_stop();
    return unused;
}

void ticker_start(void)
{
    atomic_store_explicit(&wanted, 0, memory_order_relaxed);
    /* On a single CPU it could only run while the program does not. */
    exists = os_cpu_count() > 1 && os_start_thread(&thread, run, NULL);
    problem_add(PROBLEM_SAMPLING_PAUSED, !exists);
    atomic_fetch_add_explicit(&sampled_ns, exists, memory_order_relaxed);
}

void ticker_stop(void)
{
    os_wake(&wanted);
    while (exists && !os_join_thread(thread, NS_PER_S)) {
    }
    exists = false;
}

void ticker_on_fork(void)
{
    exists = false;
    atomic_store_explicit(&sampled_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&exact_ns, 0, memory_order_relaxed);
    sampling_stop();
}

bool ticker_has_kept_time(void)
{
    return atomic_load_explicit(&sampled_ns, memory_order_relaxed) >
           atomic_load_explicit(&exact_ns, memory_order_relaxed);
}
