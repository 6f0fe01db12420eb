/* How often the sampled clock ticks, and when it gives way to the exact one. It reads no clock. */
#ifndef CLIENT_RUNTIME_PACE_H
#define CLIENT_RUNTIME_PACE_H

#include <stdbool.h>
#include <stdint.h>

struct pace {
    uint64_t random;
    uint64_t interval_ns; /* the mean */
    uint64_t start_ns, last_ns;
    uint64_t window_start_ns, window_marks;
    uint64_t debt_ns;
    bool frames_too_short;
    bool handed_over;
};

/* `marks` is how many frames have ended so far, or 0 while the program has marked none. */
struct pace pace_start(uint64_t seed, uint64_t now_ns, uint64_t marks);
uint64_t pace_next_wait_ns(struct pace *pace);

/* After each wait. `delay_ns` is how late the ticks have been since the last call. */
void pace_update(struct pace *pace, uint64_t now_ns, uint64_t delay_ns, uint64_t marks);

#endif
