/*
 * The session's stream for a reader in the same process, beside the link.
 *
 * The iprof_internal_ functions are all that libiprof-local takes from libiprof. The two are
 * released together, so they are no part of the stable interface.
 */
#ifndef CLIENT_RUNTIME_TAP_H
#define CLIENT_RUNTIME_TAP_H

#include "client/send/cursor.h"

#include <iprof/iprof.h>
#include <limits.h>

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

/* Guarded by the session's lock. All zero is a reader that has nothing. */
struct tap {
    struct cursor cursor;
    struct buffer out;
};

bool tap_has_reader(void);

/* Passes on what the reader lacks. Needs the session's lock. */
void tap_feed(bool with_heartbeat);

/* Only TAP_EXIT is told while stopped, under a guard or on a real-time channel. */
void tap_tell(enum tap_event event);

enum tap_fold {
    FOLD_NOTHING,
    FOLD_FRAMES, /* begin the session, and pass on every frame that has ended */
    FOLD_ALL,    /* also a heartbeat, with the problems and the open zones */
};

typedef bool tap_user(void *context, uint64_t session);

/* `hooks` are static, and the library that they are in is then never unloaded. */
IPROF_API void iprof_internal_tap(const struct tap_hooks *hooks);

/*
 * Folds, and returns what `use` does, which runs under a guard and the session's lock. It fills
 * `failure` itself only where it cannot call `use`.
 */
IPROF_API bool iprof_internal_with_tap(enum tap_fold fold, tap_user *use, void *context,
                                       struct failure *failure);

IPROF_API void iprof_internal_log(const char *line);

/* Those of output_file.h. */
IPROF_API bool iprof_internal_file_anchor(char out[static PATH_MAX], const char *pattern);
IPROF_API bool iprof_internal_file_claim(const char *variable);
IPROF_API int iprof_internal_file_create(const char *pattern, bool inherited, uint64_t session,
                                         char path[static PATH_MAX], struct failure *failure);

#endif
