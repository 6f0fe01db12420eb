/* A lock between threads. It is not recursive, and all zero is one that is free. */
#ifndef CLIENT_OS_LOCK_H
#define CLIENT_OS_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The deadline of every wait for one, by which libiprof-locks knows that it is not the program's.
 */
#define OS_LOCK_DEADLINE_S INT64_C(0x1fffffff5)

struct os_lock {
    pthread_mutex_t mutex;
};

void os_lock(struct os_lock *lock);
bool os_try_lock(struct os_lock *lock);
bool os_lock_within(struct os_lock *lock, uint64_t timeout_ns);
void os_unlock(struct os_lock *lock);

/* Makes it free, as in a forked child whose holder is not there. */
void os_reset_lock(struct os_lock *lock);

#endif
