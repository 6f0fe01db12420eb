/* How a thread gets a channel and gives it back. */
#ifndef CLIENT_RUNTIME_THREAD_H
#define CLIENT_RUNTIME_THREAD_H

#include "client/host/guard.h"

/*
 * The channel that this thread's events go to, or NULL where none are recorded. It begins the
 * session, and gives the thread a channel if it has none. With a `name`, that must be its own.
 */
struct channel *thread_channel(struct name *name);

struct name *thread_intern_name(const char *text);

/* Takes a channel and starts its stream of events. Call it under a guard. */
struct channel *thread_open_channel(struct name *name, uint32_t flags, uint32_t thread);

/* Around the time for which this thread is bound to it. The last to let go ends the channel. */
void thread_hold(struct channel *custom);
void thread_let_go(struct channel *custom);

/*
 * For the worker: renames threads that got a name from the system just after their first event, as
 * every instrumented one does. Looks at all that are young, or only at the new ones.
 */
void threads_notice_names(bool all);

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
