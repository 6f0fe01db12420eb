/*
 * What a fold notes about tasks. It sees only its own channel's part of one, so it just lists what
 * happened, and the worker joins the lists of all channels (send/tasks.h). A task is known by the
 * token of its begin, which no other event of the process has. Times are in ticks.
 */
#ifndef CLIENT_FOLD_TASK_LOG_H
#define CLIENT_FOLD_TASK_LOG_H

#include "client/fold/call_log.h"
#include "client/fold/event.h"

enum task_record_kind {
    RECORD_VOID,
    RECORD_BEGIN, /* value: the address of its name */
    RECORD_END,
    RECORD_ENTER,
    RECORD_LEAVE,
    RECORD_TASK_NOTE, /* value: how many records after it hold its text, with a NUL */
    RECORD_ZONE_NOTE,
    /* These end at `at`, and have a length for a value. */
    RECORD_ZONE,
    RECORD_RECURSION,
    RECORD_BLOCKED,
    RECORD_PREEMPTED,
    RECORD_LOCK_WAIT,
    RECORD_FAULTS, /* value: how many */
    RECORD_CUT,    /* some of those are missing */
    /* Of no task. A zone that was suspended, whose name is in the token's place, ran so long. */
    RECORD_PIECES,
};

struct task_record {
    uint64_t at;
    uint64_t about; /* the task's token, plus the kind */
    uint64_t value;
    uint32_t path;
    uint32_t depth; /* below the scope, which has 0 */
};

static inline enum task_record_kind record_kind(const struct task_record *record)
{
    return (enum task_record_kind)(record->about & KIND_MASK);
}

static inline uint64_t token_in(uint64_t word)
{
    return word & ~(uint64_t)KIND_MASK;
}

static inline size_t record_count(const struct task_record *record)
{
    bool is_note =
        record_kind(record) == RECORD_TASK_NOTE || record_kind(record) == RECORD_ZONE_NOTE;
    return 1 + (is_note ? record->value : 0);
}

struct task_scope {
    uint64_t token;
    uint64_t started; /* as that of an open call */
    uint32_t depth;   /* of the stack around it */
    uint32_t path_depth;
};

enum {
    TASK_SCOPE_LIMIT = 16,
    /* Only a worker that cannot keep up leaves so many. Zones give way first. */
    TASK_RECORD_BYTES_LIMIT = 128 << 20,
    TASK_ZONE_BYTES_LIMIT = 16 << 20,
};

struct task_log {
    struct buffer records;
    uint32_t scope_count;
    struct task_scope scopes[TASK_SCOPE_LIMIT];
};

/* The data of EVENT_PIECE. */
struct zone_piece {
    uint64_t token;
    uint64_t whole_length; /* of all the call's pieces if this is the last, or else 0 */
};

#endif
