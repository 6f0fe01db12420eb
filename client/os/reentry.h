/*
 * Whether a thread may call the allocator, as starting a thread does. It may not where the client
 * was entered from a signal handler or from inside the allocator, whose lock it may then hold.
 */
#ifndef CLIENT_OS_REENTRY_H
#define CLIENT_OS_REENTRY_H

#include "client/os/thread.h"

/* Finds the allocator. Returns whether it is another than the C library's, so may have zones. */
bool os_find_allocator(void);

/* Safe anywhere, and takes some tens of microseconds. In doubt the answer is no. */
bool os_may_allocate(const struct os_interruptions *programs);

/* Whether this thread is on a signal stack that has less than `bytes` in all. */
bool os_is_on_small_stack(size_t bytes);

#endif
