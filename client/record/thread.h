/* What each of the program's threads has of the client, and how it gets and gives back a channel.
 */
#ifndef CLIENT_RECORD_THREAD_H
#define CLIENT_RECORD_THREAD_H

#include "client/fold/channel.h"

#include <signal.h>

/* While a thread is in the client's slow code: no signal, no cancellation, and no zones. */
struct guard {
    sigset_t signals;
    int cancel_state;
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

extern _Thread_local struct thread this_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Always full, and of no channel. */
extern struct ring closed_ring;

struct guard guard_enter(void);
void guard_leave(const struct guard *guard);

/*
 * The channel that this thread's events go to, or NULL where none are recorded. It begins the
 * session, and gives the thread a channel if it has none. With a `name`, that must be its own.
 */
struct channel *thread_channel(struct name *name);

/* Takes a channel and starts its stream of events. Call it under a guard. */
struct channel *thread_open_channel(struct name *name, uint32_t flags, uint32_t thread);

/* Around the time for which this thread is bound to it. The last to let go ends the channel. */
void thread_hold(struct channel *custom);
void thread_let_go(struct channel *custom);

/* For the worker: frees the channels of threads that ended unnoticed. Looks at all, or the likely.
 */
void threads_release_ended(bool all);

void threads_on_load(void);
void threads_before_fork(void);
void threads_after_fork_in_parent(void);
void threads_after_fork_in_child(void);

/* At a forked child's first event: empties the channels, and keeps their open zones. */
void threads_restart_channels(struct marks *marks);

#endif
