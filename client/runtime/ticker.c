#include "client/runtime/ticker.h"

#include "client/base/problems.h"
#include "client/base/sampling.h"
#include "client/host/guard.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/runtime.h"
#include "client/runtime/tick_timing.h"

static _Atomic uint32_t wanted; /* 0, until os_wake releases a stop to the acquire in run */
static _Atomic uint64_t sampled_ns, exact_ns; /* relaxed */

static uint64_t count_marks(void)
{
    return atomic_load_explicit(&runtime.marks->program_marks, memory_order_relaxed)
               ? atomic_load_explicit(&runtime.marks->count, memory_order_relaxed)
               : 0;
}

static void run(void)
{
    this_thread.guarded = true;
    os_want_prompt_wakes();
    struct tick_timing timing = tick_timing_start(os_random(), os_monotonic_ns(), count_marks());
    for (unsigned ticks = 1; atomic_load_explicit(&wanted, memory_order_acquire) == 0; ticks++) {
        if (ticks % 1024 == 0) {
            os_follow_capabilities();
        }
        bool was_exact = timing.handed_over;
        uint64_t wait_ns = tick_timing_next_wait_ns(&timing);
        sampling_tick(timing.last_ns, wait_ns, was_exact);
        os_wait(&wanted, 0, wait_ns);
        uint64_t now_ns = os_monotonic_ns();
        atomic_fetch_add_explicit(was_exact ? &exact_ns : &sampled_ns, now_ns - timing.last_ns,
                                  memory_order_relaxed);
        tick_timing_update(&timing, now_ns, sampling_take_delay_ns(now_ns), count_marks());
        if (timing.handed_over && !was_exact) {
            problem_add(PROBLEM_SAMPLING_PAUSED, 1);
        }
    }
    sampling_stop();
}

static struct os_thread thread = {"iprof-ticker", run, .stack_bytes = 128 << 10};

void ticker_start(void)
{
    if (os_thread_runs(&thread)) {
        return;
    }
    atomic_store_explicit(&wanted, 0, memory_order_relaxed);
    /* On a single CPU it could only run while the program does not. */
    bool started = os_cpu_count() > 1 && os_thread_start(&thread);
    problem_add(PROBLEM_SAMPLING_PAUSED, !started);
    atomic_fetch_add_explicit(&sampled_ns, started, memory_order_relaxed);
}

void ticker_stop(void)
{
    os_wake(&wanted);
    os_thread_await(&thread, 10 * NS_PER_S);
}

void ticker_on_fork(void)
{
    os_thread_forget(&thread);
    atomic_store_explicit(&sampled_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&exact_ns, 0, memory_order_relaxed);
    sampling_stop();
}

bool ticker_has_kept_time(void)
{
    return atomic_load_explicit(&sampled_ns, memory_order_relaxed) >
           atomic_load_explicit(&exact_ns, memory_order_relaxed);
}
