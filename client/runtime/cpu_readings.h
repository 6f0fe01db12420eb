/* Puts a thread's readings of its CPU time (client/fold/cpu_reading.h) on the channel that it runs.
 */
#ifndef CLIENT_RUNTIME_CPU_READINGS_H
#define CLIENT_RUNTIME_CPU_READINGS_H

#include "client/fold/channel.h"

/* Before an event with this stamp: takes a reading if one is due, and moves the deadline on. */
/* Returns the time after the reading, or else `stamp`. */
uint64_t cpu_readings_put_if_due(struct channel *channel, uint64_t stamp);

/* As the thread binds `to`: that goes on from the last reading of `from`, which may be NULL. */
void cpu_readings_hand_over(const struct channel *from, struct channel *to);

/* The ticks that all threads have spent on readings. */
uint64_t cpu_readings_cost_ticks(void);

#endif
