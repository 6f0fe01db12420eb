/*
 * All that libiprof-local takes from libiprof. The two are released together, so this is no part
 * of the stable interface.
 */
#ifndef CLIENT_RECORD_LOCAL_API_H
#define CLIENT_RECORD_LOCAL_API_H

#include "client/runtime/tap.h"
#include "protocol/failure.h"

#include <iprof/iprof.h>
#include <limits.h>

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
IPROF_API int iprof_internal_report_create(const char *pattern, bool is_child, uint64_t session,
                                           struct failure *failure);

#endif
