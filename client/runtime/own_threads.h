/*
 * Starts and ends the client's threads. Only the program's threads call these, each under a guard
 * of its own, and all but own_threads_start are safe in a signal handler or an allocator.
 */
#ifndef CLIENT_RUNTIME_OWN_THREADS_H
#define CLIENT_RUNTIME_OWN_THREADS_H

#include "client/host/guard.h"
#include "client/runtime/runtime.h"

static inline bool own_threads_are_due(void)
{
    return atomic_load_explicit(&runtime.threads_are_due, memory_order_relaxed);
}

/* For a caller that may allocate. False where the system refuses. */
bool own_threads_start(void);

enum start_occasion {
    START_AT_EVENT, /* which may be inside the allocator */
    START_AT_FRAME,
};

/*
 * Starts those that are due, if that is safe here. Returns whether the thread's next event should
 * try again, which is worth the slow path only for a while.
 */
bool own_threads_offer_start(const struct guard *guard, enum start_occasion occasion);

/* Ends them with that order, and keeps them away until the release. False where one is stuck. */
bool own_threads_hold(const struct guard *guard, enum order order);
void own_threads_release(const struct guard *guard);

/* Returns once every frame that has ended has arrived, or the worker has given up. */
void own_threads_flush(const struct guard *guard);

/* None starts before this. With `allocator_has_zones`, no zone starts them. */
void own_threads_on_load(bool allocator_has_zones);
void own_threads_on_fork(void);

#endif
