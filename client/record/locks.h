/* Writes the events of contended locks. libiprof-locks calls these for those of the C library. */
#ifndef CLIENT_RECORD_LOCKS_H
#define CLIENT_RECORD_LOCKS_H

#include "client/fold/lock_log.h"

/* Returns whether the caller is the one add-on that times them. */
bool locks_time_pthreads(void);

/* Returns whether the wait is recorded, and so must be ended. It fills in the name. */
bool locks_begin_wait(struct lock_attempt attempt);
void locks_end_wait(uintptr_t address, bool is_taken);

/* Before a holder lets go of a lock that may have waiters. */
void locks_note_release(uintptr_t address);

void locks_forget(uintptr_t address);

#endif
