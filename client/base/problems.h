/* Counts what went wrong, for the report. Safe on any thread and in a signal handler. */
#ifndef CLIENT_BASE_PROBLEMS_H
#define CLIENT_BASE_PROBLEMS_H

#include "protocol/stream.h"

/* id, kind, explanation. Scripts match on the kinds, so those never change. */
/* clang-format off */
#define PROBLEM_TABLE(ROW) \
    ROW(UNMATCHED_END, "unmatched_end", "a zone was ended that is not open on its channel") \
    ROW(UNCLOSED_ZONE, "unclosed_zone", \
        "a zone was left open, and ended with the one around it") \
    ROW(BAD_NAME, "bad_name", "a name, text or zone handle was null or empty") \
    ROW(BAD_VALUE, "bad_value", \
        "a counter was given a value that is no number, or an unknown unit") \
    ROW(CLOSED_CHANNEL, "closed_channel", "a channel was used that is closed or null") \
    ROW(REALTIME_DROP, "realtime_drop", \
        "a real-time channel was full, and dropped a zone or a value") \
    ROW(INTERRUPTED_EDGE, "interrupted_edge", \
        "a signal handler cut into a begin or end that never finished") \
    ROW(NAME_LIMIT, "name_limit", "too many distinct names: the rest went to (overflow)") \
    ROW(NODE_LIMIT, "node_limit", "too many call paths: the rest are filed under (overflow)") \
    ROW(DEPTH_LIMIT, "depth_limit", \
        "zones nested too deeply: the rest are filed under (overflow)") \
    ROW(CHANNEL_LIMIT, "channel_limit", \
        "too many threads and channels at once: some were not recorded") \
    ROW(MESSAGE_LIMIT, "message_limit", "too many messages in a frame: some were dropped") \
    ROW(MERGED_FRAMES, "merged_frames", \
        "frames came too fast to keep apart, and count in the totals only") \
    ROW(OUT_OF_MEMORY, "out_of_memory", "the client got no memory, and lost some figures") \
    ROW(CLOCK_JUMP, "clock_jump", \
        "the processor's counter jumped, so the system's clock took over") \
    ROW(GPU_DROP, "gpu_drop", "GPU zones were dropped: is iprof_gl_collect called each frame?") \
    ROW(GPU_DISJOINT, "gpu_disjoint", "the GPU's clock was upset, so some zones got no time") \
    ROW(NOT_INSTRUMENTED, "not_instrumented", \
        "iprof-auto or iprof-ondemand is linked, but no code that ran was " \
        "compiled with -finstrument-functions or the on-demand flags") \
    ROW(SITE_LIMIT, "site_limit", \
        "too many instrumented functions: the time of the rest went to their callers") \
    ROW(SAMPLING_PAUSED, "sampling_paused", \
        "the sampled clock could not keep time, so the exact clock took over") \
    ROW(BLOCK_LIMIT, "block_limit", \
        "too many blocks of memory to follow: live bytes are not exact") \
    ROW(MALLOC_NOT_WRAPPED, "malloc_not_wrapped", \
        "another malloc comes before libiprof-alloc's, so its calls are not counted") \
    ROW(PATCHING_REFUSED, "patching_refused", \
        "the system refused to change the code, so functions that are off still cost some time") \
    ROW(UNMATCHED_TASK, "unmatched_task", "a task or its scope was ended that is not open") \
    ROW(TASK_LIMIT, "task_limit", "too many tasks at once: some were given up") \
    ROW(ZONE_ACROSS_AWAIT, "zone_across_await", \
        "a zone was open across a co_await: use IPROF_CO_ZONE and IPROF_CO_AWAIT")
/* clang-format on */

#define PROBLEM_ID(id, ...) PROBLEM_##id,
enum problem_kind { PROBLEM_TABLE(PROBLEM_ID) PROBLEM_KINDS };

void problem_add(enum problem_kind kind, uint64_t count);
uint64_t problem_count(enum problem_kind kind);
void problem_forget(enum problem_kind kind);
void problems_clear(void);

/* Fills in those that have happened, and returns how many they are. */
size_t problems_list(struct problem out[static PROBLEM_KINDS]);

#endif
