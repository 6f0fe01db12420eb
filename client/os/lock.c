#include "client/os/lock.h"

#include "client/os/time.h"

#include <errno.h>

void os_lock(struct os_lock *lock)
{
    static const struct timespec never = {OS_LOCK_DEADLINE_S, 0};
    while (pthread_mutex_timedlock(&lock->mutex, &never) == ETIMEDOUT) {
    }
}

bool os_try_lock(struct os_lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0;
}

bool os_lock_within(struct os_lock *lock, uint64_t timeout_ns)
{
    struct timespec deadline = os_timespec(os_unix_ns() + timeout_ns);
    return pthread_mutex_timedlock(&lock->mutex, &deadline) == 0;
}

void os_unlock(struct os_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

void os_reset_lock(struct os_lock *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
}
