#include "client/runtime/ticker.h"

#include "client/base/platform.h"
#include "client/base/problems.h"
#include "client/record/thread.h"
#include "client/runtime/runtime.h"

#define NS_PER_US UINT64_C(1000)

/* The mean interval. A cut moves half of one to the zone that marks, so short frames need more. */
#define LONGEST_INTERVAL_NS (250 * NS_PER_US)
#define SHORTEST_INTERVAL_NS (40 * NS_PER_US)
#define FRAME_WINDOW_NS (20 * NS_PER_MS)
/*
 * A late tick gives all of its delay to one zone, and not to a random one: it comes when a core is
 * free. Delays are therefore a debt, of which a small share of the passing time is forgiven.
 */
#define ON_TIME_NS (100 * NS_PER_US)
#define DEBT_LIMIT_NS (15 * NS_PER_MS)

enum { TICKS_IN_A_FRAME = 20, FORGIVEN_PERCENT = 2, HANDED_OVER_SLOWDOWN = 4 };

struct pace {
    uint64_t random;
    uint64_t interval_ns;
    uint64_t window_start_ns, window_marks;
    uint64_t debt_ns;
    bool frames_too_short;
    bool handed_over;
};

static pthread_t thread;
static bool exists;             /* the worker's alone */
static _Atomic uint32_t wanted; /* 0, until platform_wake releases a stop to the acquire in run */
static _Atomic uint64_t sampled_ns, exact_ns; /* relaxed */

/* From a half to one and a half times the mean, so that no rhythm of the program's matches it. */
static uint64_t next_interval_ns(struct pace *pace)
{
    pace->random = pace->random * UINT64_C(6364136223846793005) + 1;
    uint64_t mean_ns = pace->handed_over ? LONGEST_INTERVAL_NS * HANDED_OVER_SLOWDOWN //
                                         : pace->interval_ns;
    return mean_ns / 2 + (pace->random >> 32) % mean_ns;
}

static void follow_frames(struct pace *pace, uint64_t now_ns)
{
    if (now_ns - pace->window_start_ns < FRAME_WINDOW_NS) {
        return;
    }
    uint64_t marks = atomic_load_explicit(&runtime.marks->count, memory_order_relaxed);
    uint64_t frames = marks > pace->window_marks ? marks - pace->window_marks : 1;
    uint64_t fitting_ns = (now_ns - pace->window_start_ns) / frames / TICKS_IN_A_FRAME;
    pace->frames_too_short = fitting_ns < SHORTEST_INTERVAL_NS;
    pace->interval_ns = pace->frames_too_short             ? SHORTEST_INTERVAL_NS
                        : fitting_ns > LONGEST_INTERVAL_NS ? LONGEST_INTERVAL_NS
                                                           : fitting_ns;
    pace->window_start_ns = now_ns;
    pace->window_marks = marks;
}

static void judge(struct pace *pace, uint64_t planned_ns, uint64_t taken_ns)
{
    uint64_t forgiven_ns = planned_ns * FORGIVEN_PERCENT / 100;
    pace->debt_ns += taken_ns > planned_ns + ON_TIME_NS ? taken_ns - planned_ns - ON_TIME_NS : 0;
    pace->debt_ns = pace->debt_ns > forgiven_ns ? pace->debt_ns - forgiven_ns : 0;
    if (pace->debt_ns >= DEBT_LIMIT_NS || pace->frames_too_short) {
        problem_add(PROBLEM_SAMPLING_PAUSED, !pace->handed_over);
        pace->debt_ns = DEBT_LIMIT_NS;
        pace->handed_over = true;
    } else if (pace->debt_ns == 0) {
        pace->handed_over = false;
    }
}

static void *run(void *unused)
{
    platform_name_own_thread("iprof-ticker");
    this_thread.guarded = true;
    platform_want_prompt_wakes();
    uint64_t last_ns = platform_monotonic_ns();
    struct pace pace = {
        .random = platform_random(),
        .interval_ns = LONGEST_INTERVAL_NS,
        .window_start_ns = last_ns,
        .window_marks = atomic_load_explicit(&runtime.marks->count, memory_order_relaxed),
    };
    while (atomic_load_explicit(&wanted, memory_order_acquire) == 0 &&
           runtime_state() == RUNTIME_RUNNING) {
        if (pace.handed_over) {
            clock_stop_sampling();
        } else {
            clock_sample();
        }
        uint64_t planned_ns = next_interval_ns(&pace);
        platform_wait(&wanted, 0, planned_ns);
        uint64_t now_ns = platform_monotonic_ns();
        atomic_fetch_add_explicit(pace.handed_over ? &exact_ns : &sampled_ns, now_ns - last_ns,
                                  memory_order_relaxed);
        follow_frames(&pace, now_ns);
        judge(&pace, planned_ns, now_ns - last_ns);
        last_ns = now_ns;
    }
    clock_stop_sampling();
    return unused;
}

void ticker_start(void)
{
    atomic_store_explicit(&wanted, 0, memory_order_relaxed);
    /* On a single CPU it could only run while the program does not. */
    exists = platform_cpu_count() > 1 && platform_start_thread(&thread, run, NULL);
    problem_add(PROBLEM_SAMPLING_PAUSED, !exists);
    atomic_fetch_add_explicit(&sampled_ns, exists, memory_order_relaxed);
}

void ticker_stop(void)
{
    platform_wake(&wanted);
    while (exists && !platform_join_thread(thread, NS_PER_S)) {
    }
    exists = false;
}

void ticker_on_fork(void)
{
    exists = false;
    atomic_store_explicit(&sampled_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&exact_ns, 0, memory_order_relaxed);
    clock_stop_sampling();
}

bool ticker_has_kept_time(void)
{
    return atomic_load_explicit(&sampled_ns, memory_order_relaxed) >
           atomic_load_explicit(&exact_ns, memory_order_relaxed);
}
