/*
 * All that libiprof exports for libiprof-auto and libiprof-ondemand. It is no public interface:
 * they must be of one release, and check that they are.
 */
#ifndef CLIENT_RECORD_HOOKS_H
#define CLIENT_RECORD_HOOKS_H

#include "client/base/problems.h"
#include "client/fold/functions.h"
#include "client/runtime/thread.h"

#include <iprof/iprof.h>

struct hook_services {
    /* Returns whether `source` is the process's one source, which the first to ask becomes. */
    bool (*attach)(const struct function_source *source);
    /* Begins the session. Its report can say that nothing is instrumented, until a hook has run. */
    void (*expect)(bool is_doubtful);
    void (*hook_has_run)(void);
    /* For a thread that has met a new site: lets its events wait for the worker to look that up. */
    void (*grow_ring)(void);
    /* For the worker, without the source's lock: folds a piece of each ring. True if more waits. */
    bool (*fold_rings)(void);
    struct name *(*intern)(enum name_use use, const struct zone_definition *wanted, bool may_map);
    void (*add_problem)(enum problem_kind kind, uint64_t count);
    void (*complain)(const char *variable, const char *value, const char *expected);
    /* Tells an exit that waits for the worker that it is not stuck. */
    void (*show_life)(void);
    uint64_t (*exact_ticks)(void);
    uint64_t (*own_threads_cpu_ns)(void);
    /* For the worker. What the two edges of a zone take from a thread. */
    double (*zone_cost_ns)(void);
};

/* NULL for another release. */
IPROF_API const struct hook_services *iprof_internal_hook_services(const char *release);

/* Other names for this_thread, clock_word, edge_put_slowly and edge_now. */
IPROF_API extern _Thread_local struct thread iprof_internal_thread
    __attribute__((tls_model("initial-exec")));
IPROF_API extern _Atomic uint64_t iprof_internal_clock_word;
IPROF_API uint64_t iprof_internal_put_slowly(struct ring *ring, uint64_t stamp, uint64_t body);
IPROF_API uint64_t iprof_internal_now(struct ring *ring, uint64_t body);

#endif
