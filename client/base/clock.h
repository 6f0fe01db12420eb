/* The clock that stamps events, in ticks, and what a tick is worth. */
#ifndef CLIENT_BASE_CLOCK_H
#define CLIENT_BASE_CLOCK_H

#include "client/base/cpu.h"

/* Values of clock_word. Any other is the time itself. */
enum { CLOCK_READ_COUNTER = 0, CLOCK_READ_SYSTEM = 1 };

/* Says where zones get their time. Stored with release order, for the acquire in clock_exact. */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t clock_word;

/*
 * 0 while a zone's edge has only to read the counter, and all ones from then on. An edge compares
 * its zone or token with it, which is one branch for all that is unusual. Relaxed, as it only ever
 * rises.
 */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t clock_detour;

static inline void clock_start_detour(void)
{
    atomic_store_explicit(&clock_detour, UINT64_MAX, memory_order_relaxed);
}

/* Picks the processor's counter, or the system's clock where that is not steady. */
void clock_init(void);

/* Stops the clock at `ns`, which is over 1, with ticks of 1 ns. For tests that assert times. */
void clock_set(uint64_t ns);

uint64_t clock_exact(void);

/* Zones get this instant as their time until the next call of either. */
void clock_sample(bool may_start);
void clock_stop_sampling(void);
/* At any time, here or before a fork. */
bool clock_has_sampled(void);

/* Whether edges read the time itself, rather than a sampled one or one that a test has set. */
static inline bool clock_is_running(void)
{
    return atomic_load_explicit(&clock_word, memory_order_relaxed) <= CLOCK_READ_SYSTEM;
}

/* The time for a zone's edge. */
static inline uint64_t clock_now(void)
{
    uint64_t word = atomic_load_explicit(&clock_word, memory_order_relaxed);
    if (word == CLOCK_READ_COUNTER) {
        return cpu_counter();
    }
    return word == CLOCK_READ_SYSTEM ? clock_exact() : word;
}

struct clock_reading {
    uint64_t ticks;
    uint64_t ns;
};

/* Measures ticks against the monotonic clock as the run goes on, so start-up waits for nothing. */
struct calibration {
    struct clock_reading first, last;
    double ns_per_tick;
    uint64_t jumped_ticks; /* how far the counter leapt ahead, as over a suspend */
};

void calibration_start(struct calibration *calibration);

/* A counter that has jumped is given up for the system's clock. */
void calibration_update(struct calibration *calibration);

/* The processor's cycles in a second, and whether that is only an estimate. */
uint64_t calibration_cycles_per_second(const struct calibration *calibration, bool *estimated);

#endif
