/* How often the worker makes a pass, from how fast the rings fill. It reads no clock. */
#ifndef CLIENT_RUNTIME_PASS_PERIOD_H
#define CLIENT_RUNTIME_PASS_PERIOD_H

#include "client/os/time.h"
#include "client/send/sender.h"

#define PASS_NS (40 * NS_PER_MS)
#define FRAME_GLANCE_NS (5 * NS_PER_MS)
#define SHORTEST_SLEEP_NS (NS_PER_MS / 20)

struct pass_period {
    unsigned cpus;
    uint64_t pass_ns; /* when the last pass began */
    uint64_t period_ns;
    uint64_t frame_due_ns; /* just after the next mark, if that frame is as long as the last */
    bool has_no_free_core; /* then folding for the writers would only take the core of one */
};

/* A writer has had to fold a ring of the largest size, so passes begin again from the shortest. */
static inline void pass_period_restart(struct pass_period *period)
{
    period->period_ns = SHORTEST_SLEEP_NS;
}

/* After the pass that began at `now_ns`: how long after that the next is due, at most PASS_NS. */
uint64_t pass_period_next_ns(struct pass_period *period, uint64_t now_ns, const struct load *load);

/* At `now_ns`, the last frame had been over for `since_ns`. */
void pass_period_expect_frame(struct pass_period *period, uint64_t now_ns, uint64_t length_ns,
                              uint64_t since_ns);

/* How long the worker sleeps while frames come: until the next is due, or else for a glance. */
uint64_t pass_period_until_frame_ns(const struct pass_period *period, uint64_t now_ns);

#endif
