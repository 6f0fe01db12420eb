#include "client/runtime/tick_timing.h"

#include "client/os/time.h"

/* Fitting the samples to a frame's length loses a part of an interval, so short frames need more.
 */
#define LONGEST_INTERVAL_NS (250 * NS_PER_US)
#define SHORTEST_INTERVAL_NS (40 * NS_PER_US)
/* Without frames, only figures over many ticks are of use, and each tick takes a core for 10 µs. */
#define FRAMELESS_INTERVAL_NS NS_PER_MS
#define FRAMELESS_AFTER_NS (NS_PER_S / 4)
#define HANDED_OVER_INTERVAL_NS NS_PER_MS
#define FRAME_WINDOW_NS (20 * NS_PER_MS)
/*
 * A late tick gives all of its delay to one zone, and not to a random one: it comes when a core is
 * free. Delays are therefore a debt, of which a small share of the passing time is forgiven.
 */
#define DEBT_LIMIT_NS (15 * NS_PER_MS)

enum { TICKS_IN_A_FRAME = 20, FORGIVEN_PERCENT = 2 };

struct tick_timing tick_timing_start(uint64_t seed, uint64_t now_ns, uint64_t marks)
{
    return (struct tick_timing){.random = seed,
                                .interval_ns = LONGEST_INTERVAL_NS,
                                .start_ns = now_ns,
                                .last_ns = now_ns,
                                .window_start_ns = now_ns,
                                .window_marks = marks};
}

/* From a half to one and a half times the mean, so that no rhythm of the program's matches it. */
uint64_t tick_timing_next_wait_ns(struct tick_timing *timing)
{
    timing->random = timing->random * UINT64_C(6364136223846793005) + 1;
    uint64_t mean_ns = timing->handed_over ? HANDED_OVER_INTERVAL_NS : timing->interval_ns;
    return mean_ns / 2 + (timing->random >> 32) % mean_ns;
}

static void follow_frames(struct tick_timing *timing, uint64_t now_ns, uint64_t marks)
{
    if (now_ns - timing->window_start_ns < FRAME_WINDOW_NS) {
        return;
    }
    /* At the program's first mark, the count leaps by all the automatic ones. */
    bool has_counted = timing->window_marks > 0 && marks > timing->window_marks;
    uint64_t frames = has_counted ? marks - timing->window_marks : 1;
    uint64_t fitting_ns = (now_ns - timing->window_start_ns) / frames / TICKS_IN_A_FRAME;
    timing->frames_too_short = fitting_ns < SHORTEST_INTERVAL_NS;
    fitting_ns = timing->frames_too_short ? SHORTEST_INTERVAL_NS : fitting_ns;
    timing->interval_ns = fitting_ns < LONGEST_INTERVAL_NS ? fitting_ns : LONGEST_INTERVAL_NS;
    if (marks == 0 && now_ns - timing->start_ns > FRAMELESS_AFTER_NS) {
        timing->interval_ns = FRAMELESS_INTERVAL_NS;
    }
    timing->window_start_ns = now_ns;
    timing->window_marks = marks;
}

void tick_timing_update(struct tick_timing *timing, uint64_t now_ns, uint64_t delay_ns,
                        uint64_t marks)
{
    follow_frames(timing, now_ns, marks);
    uint64_t forgiven_ns = (now_ns - timing->last_ns) * FORGIVEN_PERCENT / 100;
    uint64_t debt_ns = timing->debt_ns + delay_ns;
    debt_ns = debt_ns > forgiven_ns ? debt_ns - forgiven_ns : 0;
    timing->debt_ns = debt_ns > DEBT_LIMIT_NS || timing->frames_too_short ? DEBT_LIMIT_NS : debt_ns;
    timing->handed_over =
        timing->debt_ns == DEBT_LIMIT_NS || (timing->handed_over && timing->debt_ns > 0);
    timing->last_ns = now_ns;
}
