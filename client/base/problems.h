/* Counts what went wrong, for the report. Safe on any thread and in a signal handler. */
#ifndef CLIENT_BASE_PROBLEMS_H
#define CLIENT_BASE_PROBLEMS_H

#include "protocol/stream.h"

enum problem_kind {
    PROBLEM_UNMATCHED_END,
    PROBLEM_UNCLOSED_ZONE,
    PROBLEM_BAD_NAME,
    PROBLEM_BAD_VALUE,
    PROBLEM_CLOSED_CHANNEL,
    PROBLEM_REALTIME_DROP,
    PROBLEM_INTERRUPTED_EDGE,
    PROBLEM_NAME_LIMIT,
    PROBLEM_NODE_LIMIT,
    PROBLEM_DEPTH_LIMIT,
    PROBLEM_CHANNEL_LIMIT,
    PROBLEM_MESSAGE_LIMIT,
    PROBLEM_MERGED_FRAMES,
    PROBLEM_OUT_OF_MEMORY,
    PROBLEM_CLOCK_JUMP,
    PROBLEM_GPU_DROP,
    PROBLEM_GPU_DISJOINT,
    PROBLEM_NOT_INSTRUMENTED,
    PROBLEM_SITE_LIMIT,
    PROBLEM_SAMPLING_PAUSED,
    PROBLEM_BLOCK_LIMIT,
    PROBLEM_MALLOC_NOT_WRAPPED,
    PROBLEM_PATCHING_REFUSED,
    PROBLEM_UNMATCHED_TASK,
    PROBLEM_TASK_LIMIT,
    PROBLEM_ZONE_ACROSS_AWAIT,
    PROBLEM_KINDS
};

void problem_add(enum problem_kind kind, uint64_t count);
uint64_t problem_count(enum problem_kind kind);
void problem_forget(enum problem_kind kind);
void problems_clear(void);

/* Fills in those that have happened, and returns how many they are. */
size_t problems_list(struct problem out[static PROBLEM_KINDS]);

#endif
