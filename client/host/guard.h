/* What each of the program's threads has of the client, and the guard around slow code. */
#ifndef CLIENT_HOST_GUARD_H
#define CLIENT_HOST_GUARD_H

#include "client/fold/channel.h"
#include "client/os/thread.h"

/* While a thread is in the client's slow code: no signal, trap, cancellation or zone. */
struct guard {
    struct cpu_floating_point floating_point;
    struct os_interruptions programs;
    int saved_errno;
    bool was_guarded;
};

struct thread {
    struct ring *ring;     /* where its edges go: closed_ring while that needs the slow path */
    struct channel *bound; /* its own, a custom one, or NULL before its first event */
    struct channel *own;
    bool guarded; /* always so for the client's own threads */
    bool had_guarded_event;
    bool ending;
};

extern OS_THREAD_LOCAL struct thread this_thread __attribute__((visibility("hidden")));

/* Always closed, and of no channel. */
extern struct ring closed_ring;

struct guard guard_enter(void);
void guard_leave(const struct guard *guard);

/* Whether this thread may call the system, which it may not while bound to a real-time channel. */
static inline bool thread_may_call_system(void)
{
    return !this_thread.bound || !(this_thread.bound->flags & CHANNEL_REALTIME);
}

#endif
