#include "client/base/problems.h"

#include <stdatomic.h>

/* Scripts match on the kinds, so those never change. */
static const struct {
    char kind[20];
    const char *explanation;
} descriptions[PROBLEM_KINDS] = {
    [PROBLEM_UNMATCHED_END] = {"unmatched_end", "a zone was ended that is not open on its channel"},
    [PROBLEM_UNCLOSED_ZONE] = {"unclosed_zone",
                               "a zone was left open, and ended with the one around it"},
    [PROBLEM_UNMATCHED_TASK] = {"unmatched_task", "a task or its scope was ended that is not open"},
    [PROBLEM_TASK_LIMIT] = {"task_limit", "too many tasks at once: some were given up"},
    [PROBLEM_ZONE_ACROSS_AWAIT] =
        {"zone_across_await",
         "a zone was open across a co_await: use IPROF_CO_ZONE and IPROF_CO_AWAIT"},
    [PROBLEM_BAD_NAME] = {"bad_name", "a name, text or zone handle was null or empty"},
    [PROBLEM_BAD_VALUE] = {"bad_value",
                           "a counter was given a value that is no number, or an unknown unit"},
    [PROBLEM_CLOSED_CHANNEL] = {"closed_channel", "a channel was used that is closed or null"},
    [PROBLEM_REALTIME_DROP] = {"realtime_drop",
                               "a real-time channel was full, and dropped a zone or a value"},
    [PROBLEM_INTERRUPTED_EDGE] = {"interrupted_edge",
                                  "a signal handler cut into a begin or end that never finished"},
    [PROBLEM_NAME_LIMIT] = {"name_limit", "too many distinct names: the rest went to (overflow)"},
    [PROBLEM_NODE_LIMIT] = {"node_limit",
                            "too many call paths: the rest are filed under (overflow)"},
    [PROBLEM_DEPTH_LIMIT] = {"depth_limit",
                             "zones nested too deeply: the rest are filed under (overflow)"},
    [PROBLEM_CHANNEL_LIMIT] = {"channel_limit",
                               "too many threads and channels at once: some were not recorded"},
    [PROBLEM_MESSAGE_LIMIT] = {"message_limit", "too many messages in a frame: some were dropped"},
    [PROBLEM_MERGED_FRAMES] = {"merged_frames",
                               "frames came too fast to keep apart, and count in the totals only"},
    [PROBLEM_OUT_OF_MEMORY] = {"out_of_memory", "the client got no memory, and lost some figures"},
    [PROBLEM_CLOCK_JUMP] = {"clock_jump",
                            "the processor's counter jumped, so the system's clock took over"},
    [PROBLEM_GPU_DROP] = {"gpu_drop",
                          "GPU zones were dropped: is iprof_gl_collect called each frame?"},
    [PROBLEM_GPU_DISJOINT] = {"gpu_disjoint",
                              "the GPU's clock was upset, so some zones got no time"},
    [PROBLEM_NOT_INSTRUMENTED] =
        {"not_instrumented", "iprof-auto or iprof-ondemand is linked, but no code that ran was "
                             "compiled with -finstrument-functions or the on-demand flags"},
    [PROBLEM_SITE_LIMIT] =
        {"site_limit",
         "too many instrumented functions: the time of the rest went to their callers"},
    [PROBLEM_SAMPLING_PAUSED] =
        {"sampling_paused", "the sampled clock could not keep time, so the exact clock took over"},
    [PROBLEM_BLOCK_LIMIT] = {"block_limit",
                             "too many blocks of memory to follow: live bytes are not exact"},
    [PROBLEM_MALLOC_NOT_WRAPPED] =
        {"malloc_not_wrapped",
         "another malloc comes before libiprof-alloc's, so its calls are not counted"},
    [PROBLEM_PATCHING_REFUSED] =
        {"patching_refused",
         "the system refused to change the code, so functions that are off still cost some time"},
};

static _Atomic uint64_t counts[PROBLEM_KINDS]; /* relaxed: they guard no other data */

void problem_add(enum problem_kind kind, uint64_t count)
{
    atomic_fetch_add_explicit(&counts[kind], count, memory_order_relaxed);
}

uint64_t problem_count(enum problem_kind kind)
{
    return atomic_load_explicit(&counts[kind], memory_order_relaxed);
}

void problem_forget(enum problem_kind kind)
{
    atomic_store_explicit(&counts[kind], 0, memory_order_relaxed);
}

void problems_clear(void)
{
    for (size_t kind = 0; kind < PROBLEM_KINDS; kind++) {
        atomic_store_explicit(&counts[kind], 0, memory_order_relaxed);
    }
}

size_t problems_list(struct problem out[static PROBLEM_KINDS])
{
    size_t listed = 0;
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++) {
        uint64_t count = problem_count(kind);
        if (count > 0) {
            out[listed++] =
                (struct problem){descriptions[kind].kind, count, descriptions[kind].explanation};
        }
    }
    return listed;
}
