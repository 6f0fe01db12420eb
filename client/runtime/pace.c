#include "client/runtime/pace.h"

#include "client/os/time.h"

#define NS_PER_US UINT64_C(1000)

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

struct pace pace_start(uint64_t seed, uint64_t now_ns, uint64_t marks)
{
    return (struct pace){.random = seed,
                         .interval_ns = LONGEST_INTERVAL_NS,
                         .start_ns = now_ns,
                         .last_ns = now_ns,
                         .window_start_ns = now_ns,
                         .window_marks = marks};
}

/* From a half to one and a half times the mean, so that no rhythm of the program's matches it. */
uint64_t pace_next_wait_ns(struct pace *pace)
{
    pace->random = pace->random * UINT64_C(6364136223846793005) + 1;
    uint64_t mean_ns = pace->handed_over ? HANDED_OVER_INTERVAL_NS : pace->interval_ns;
    return mean_ns / 2 + (pace->random >> 32) % mean_ns;
}

static void follow_frames(struct pace *pace, uint64_t now_ns, uint64_t marks)
{
    if (now_ns - pace->window_start_ns < FRAME_WINDOW_NS) {
        return;
    }
    /* At the program's first mark, the count leaps by all the automatic ones. */
    bool has_counted = pace->window_marks > 0 && marks > pace->window_marks;
    uint64_t frames = has_counted ? marks - pace->window_marks : 1;
    uint64_t fitting_ns = (now_ns - pace->window_start_ns) / frames / TICKS_IN_A_FRAME;
    pace->frames_too_short = fitting_ns < SHORTEST_INTERVAL_NS;
    fitting_ns = pace->frames_too_short ? SHORTEST_INTERVAL_NS : fitting_ns;
    pace->interval_ns = fitting_ns < LONGEST_INTERVAL_NS ? fitting_ns : LONGEST_INTERVAL_NS;
    if (marks == 0 && now_ns - pace->start_ns > FRAMELESS_AFTER_NS) {
        pace->interval_ns = FRAMELESS_INTERVAL_NS;
    }
    pace->window_start_ns = now_ns;
    pace->window_marks = marks;
}

void pace_update(struct pace *pace, uint64_t now_ns, uint64_t delay_ns, uint64_t marks)
{
    follow_frames(pace, now_ns, marks);
    uint64_t forgiven_ns = (now_ns - pace->last_ns) * FORGIVEN_PERCENT / 100;
    uint64_t debt_ns = pace->debt_ns + delay_ns;
    debt_ns = debt_ns > forgiven_ns ? debt_ns - forgiven_ns : 0;
    pace->debt_ns = debt_ns > DEBT_LIMIT_NS || pace->frames_too_short ? DEBT_LIMIT_NS : debt_ns;
    pace->handed_over = pace->debt_ns == DEBT_LIMIT_NS || (pace->handed_over && pace->debt_ns > 0);
    pace->last_ns = now_ns;
}
