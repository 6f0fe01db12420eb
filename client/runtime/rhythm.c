#include "client/runtime/rhythm.h"

#include "client/fold/ring.h"

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* How much of its room the fullest queue has used, on a scale where all is MAX_RING_EVENTS. */
static uint64_t fullest(const struct rhythm *rhythm, const struct load *load)
{
    /* With a busy writer on every core, folding for them would only take the core of one. */
    bool has_free_core = 2 * load->events < (2 * rhythm->cpus - 1) * load->most_events;
    return larger(has_free_core ? load->most_events : 0,
                  larger(load->most_realtime_events * (MAX_RING_EVENTS / REALTIME_RING_EVENTS),
                         load->marks * (MAX_RING_EVENTS / (MARK_CAPACITY / 4))));
}

/*
 * The next pass should find that queue half full. A short pass says little of how fast it fills,
 * so the period at most doubles.
 */
uint64_t rhythm_next_period_ns(struct rhythm *rhythm, uint64_t now_ns, const struct load *load)
{
    uint64_t longest_ns = 2 * rhythm->period_ns + SHORTEST_SLEEP_NS;
    longest_ns = longest_ns < PASS_NS ? longest_ns : PASS_NS;
    double halves = (double)fullest(rhythm, load) / (MAX_RING_EVENTS / 2.0);
    double elapsed_ns = (double)(now_ns - rhythm->pass_ns);
    rhythm->pass_ns = now_ns;
    rhythm->period_ns =
        halves * (double)longest_ns > elapsed_ns ? (uint64_t)(elapsed_ns / halves) : longest_ns;
    return rhythm->period_ns;
}
