/* The session's stream for a reader in the same process, beside the link. */
#ifndef CLIENT_RUNTIME_TAP_H
#define CLIENT_RUNTIME_TAP_H

#include "protocol/buffer.h"

#include <stdint.h>

enum tap_event {
    TAP_STARTED, /* iprof_start is about to return */
    TAP_FRAME,   /* iprof_frame is, on a thread that is not bound to a real-time channel */
    TAP_EXIT,    /* the process ends, and the session has its last frame */
};

/* `session` is the session's id, which changes in a forked child, or 0 where none has begun. */
struct tap_hooks {
    /* Called with the session's lock, on any thread. False makes the stream start again. */
    bool (*take)(uint64_t session, struct bytes stream);
    /* Called with no lock, and never on the worker. */
    void (*tell)(enum tap_event event, uint64_t session);
};

/* 0 where no session has begun. */
uint64_t tap_session_id(void);

void tap_install(const struct tap_hooks *hooks);
bool tap_has_reader(void);

/* Passes on what the reader lacks. Needs the session's lock. */
void tap_feed(bool with_heartbeat);

/* Only TAP_EXIT is told while stopped, under a guard or on a real-time channel. */
void tap_tell(enum tap_event event);

void tap_on_fork(void);

#endif
