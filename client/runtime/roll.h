/* Tells a launcher which processes to expect, in case they never connect. See daemon/roll.h. */
#ifndef CLIENT_RUNTIME_ROLL_H
#define CLIENT_RUNTIME_ROLL_H

#include <stdbool.h>
#include <stdint.h>

/* Under a guard. */
void roll_sign(uint64_t session);

/*
 * For an event's slow path. A child of _Fork or clone has its parent's events and locks, and no
 * worker, so it must record nothing. It signs for a session that will never come.
 */
bool roll_is_stray_child(void);

#endif
