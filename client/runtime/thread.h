/* How a thread gets a channel and gives it back. */
#ifndef CLIENT_RUNTIME_THREAD_H
#define CLIENT_RUNTIME_THREAD_H

#include "client/runtime/own_threads.h"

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

/* Where the client's threads are due: starts them if that is safe, or has the next event try. */
void thread_offer_start(enum start_occasion occasion);

void thread_on_load(void);

#endif
