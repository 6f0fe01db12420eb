/* All that a fold knows of its channel. Only who holds the channel's lock may touch it. */
#ifndef CLIENT_FOLD_STATE_H
#define CLIENT_FOLD_STATE_H

#include "client/fold/block_log.h"
#include "client/fold/call_log.h"
#include "client/fold/cpu_reading.h"
#include "client/fold/event.h"
#include "client/fold/extras.h"
#include "client/fold/lock_log.h"
#include "client/fold/marks.h"
#include "client/fold/tallies.h"
#include "client/fold/task_log.h"

enum {
    STACK_LIMIT = (1 << 20) + 4096,
    NO_SITE = 0,
    RUN_EVENTS = 1 << 10, /* the most that a quick loop is given at once */
};

struct open_call {
    uint64_t closing; /* the body of the event that usually ends it */
    uint64_t started; /* on a clock that stands still during pauses: ticks less paused_ticks */
    uint32_t path;
    uint32_t level; /* 1, or more where the zone called itself directly */
    uint32_t site;  /* of an instrumented function, or NO_SITE for a manual zone */
    uint32_t scope; /* that site's */
};

/* See stalls.h. Times are in ticks. */
enum { GAP_LIMIT = 128 };

struct gap {
    uint64_t start, length;
    uint32_t path;
};

struct stall_amounts {
    uint64_t blocked, preempted, faults;
};

struct stalls {
    uint64_t shortest_gap; /* that is noted; UINT64_MAX on a channel without readings */
    struct cpu_reading last;
    struct stall_amounts ahead; /* what lies between the fold's time and that reading's */
    uint64_t usual_preemption;
    uint32_t waiting_path; /* where the thread last was blocked and nothing else */
    bool is_blocked;       /* as the last reading found, if that was from outside */
    uint32_t gap_count;
    struct gap gaps[GAP_LIMIT]; /* since that reading, or the last cut */
};

struct fold {
    struct marks *marks;
    uint64_t tail; /* the index of the next event */
    uint64_t now;  /* time is accounted for up to here, and never goes back */
    uint64_t cuts; /* how many of the marks it has passed */
    uint64_t frame_start;
    uint64_t span_start; /* spans are clipped to the last pause or discarded frame */

    struct buffer stack;    /* the root, which is NO_PATH without an owner, then the open calls */
    struct buffer parked;   /* see parked.h */
    uint64_t unstacked;     /* open calls that the stack had no room for */
    uint32_t pauses;        /* enum pause_reason */
    uint64_t paused_ticks;  /* all pauses so far */
    uint64_t paused_before; /* those before this frame */

    struct {
        uint32_t thread;
        uint32_t flags; /* enum channel_flag */
        uint32_t names; /* how many it has had */
        uint32_t root;  /* the latest, also after the owner has gone */
        uint64_t since;
        uint32_t measured; /* the set of further measures that are taken */
        bool own_frames;
        uint64_t own_frame_start;
    } owner;

    struct paths paths;
    struct extras extras;
    struct call_log calls;
    struct task_log tasks;
    struct buffer slices;
    struct stalls stalls;
    struct block_log blocks;
    struct lock_log locks;
    char data[MAX_EVENT_DATA_BYTES + 1]; /* of the event that is being taken, and then a NUL */
    struct {
        uint64_t from_ticks, first_started;
    } opening; /* see load.c */
};

static inline struct open_call *fold_stack(const struct fold *fold)
{
    return ITEMS(struct open_call, fold->stack);
}

/* The number of open calls, which is also the index of the innermost. */
static inline size_t fold_depth(const struct fold *fold)
{
    assert(fold->stack.size >= sizeof(struct open_call));
    return COUNT(struct open_call, fold->stack) - 1;
}

static inline struct open_call *fold_innermost(const struct fold *fold)
{
    return fold_stack(fold) + fold_depth(fold);
}

#endif
