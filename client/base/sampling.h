/*
 * The ticks of the sampled clock. The ticker makes them, and a thread that is busy folding makes
 * those that the ticker is late for, as it may be what keeps the ticker from a core.
 */
#ifndef CLIENT_BASE_SAMPLING_H
#define CLIENT_BASE_SAMPLING_H

#include <stdbool.h>
#include <stdint.h>

/* For the ticker: ticks now, or hands over to the exact clock. It is due again in `wait_ns`. */
void sampling_tick(uint64_t now_ns, uint64_t wait_ns, bool hand_over);
void sampling_stop(void);

/* For the ticker: how late the ticks have been since it last asked. */
uint64_t sampling_take_delay_ns(uint64_t now_ns);

/* For any thread. It does nothing without a ticker. */
void sampling_help(void);

#endif
