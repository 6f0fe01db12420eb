/* What a thread has of its OpenGL context, between iprof_gl_init and iprof_gl_shutdown. */
#ifndef CLIENT_GL_CONTEXT_H
#define CLIENT_GL_CONTEXT_H

#include "client/gl/queue.h"

/* Never freed: the next iprof_gl_init takes it over, with its channel. */
struct context {
    struct context *next;
    _Atomic bool taken; /* released by the shutdown, for the acquire of the next init */
    uint64_t id; /* new at each init, which tells a timer whether its queries are from here */
    struct queue queue;
};

/* This thread's. Where there is none, the first such call of the process says so. */
struct context *context_current(void);

/* As queue_begin, for this thread's context if it has one. */
iprof_token context_begin_zone(struct name *zone);

#endif
