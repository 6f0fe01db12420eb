#include "client/runtime/pass_period.h"

#include "client/base/order.h"
#include "client/fold/ring.h"

/* How much of its room the fullest queue has used, on a scale where all is MAX_RING_EVENTS. */
static uint64_t fullest(const struct pass_period *period, const struct load *load)
{
    return larger(period->has_no_free_core ? 0 : load->most_events,
                  larger(load->most_realtime_events * (MAX_RING_EVENTS / REALTIME_RING_EVENTS),
                         load->marks * (MAX_RING_EVENTS / (MARK_CAPACITY / 4))));
}

/*
 * The next pass should find that queue half full. A short pass says little of how fast it fills,
 * so the period at most doubles.
 */
uint64_t pass_period_next_ns(struct pass_period *period, uint64_t now_ns, const struct load *load)
{
    /* Writers that are as busy as the busiest count as one each. */
    period->has_no_free_core =
        period->cpus == 1 || (load->most_events >= MIN_RING_EVENTS &&
                              2 * load->events >= (2 * period->cpus - 1) * load->most_events);
    uint64_t longest_ns = 2 * period->period_ns + SHORTEST_SLEEP_NS;
    longest_ns = longest_ns < PASS_NS ? longest_ns : PASS_NS;
    double halves = (double)fullest(period, load) / (MAX_RING_EVENTS / 2.0);
    double elapsed_ns = (double)(now_ns - period->pass_ns);
    period->pass_ns = now_ns;
    period->period_ns =
        halves * (double)longest_ns > elapsed_ns ? (uint64_t)(elapsed_ns / halves) : longest_ns;
    return period->period_ns;
}

void pass_period_expect_frame(struct pass_period *period, uint64_t now_ns, uint64_t length_ns,
                              uint64_t since_ns)
{
    period->frame_due_ns = now_ns + length_ns + FRAME_GLANCE_NS / 4 - smaller(since_ns, length_ns);
}

uint64_t pass_period_until_frame_ns(const struct pass_period *period, uint64_t now_ns)
{
    return larger(period->frame_due_ns, now_ns + FRAME_GLANCE_NS) - now_ns;
}
