/* How often the sampled clock ticks, and when it gives way to the exact one. It reads no clock. */
#ifndef CLIENT_RUNTIME_TICK_TIMING_H
#define CLIENT_RUNTIME_TICK_TIMING_H

#include <stdbool.h>
#include <stdint.h>

struct tick_timing {
    uint64_t random;
    uint64_t interval_ns; /* the mean */
    uint64_t start_ns, last_ns;
    uint64_t window_start_ns, window_marks;
    uint64_t debt_ns;
    bool frames_too_short;
    bool handed_over;
};

/* `marks` is how many frames have ended so far, or 0 while the program has marked none. */
struct tick_timing tick_timing_start(uint64_t seed, uint64_t now_ns, uint64_t marks);
uint64_t tick_timing_next_wait_ns(struct tick_timing *timing);

/* After each wait. `delay_ns` is how late the ticks have been since the last call. */
void tick_timing_update(struct tick_timing *timing, uint64_t now_ns, uint64_t delay_ns,
                        uint64_t marks);

#endif
