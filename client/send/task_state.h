/* What the worker knows of tasks. tasks.h says how it gets there. */
#ifndef CLIENT_SEND_TASK_STATE_H
#define CLIENT_SEND_TASK_STATE_H

#include "client/os/memory.h"
#include "client/send/open_tasks.h"

/* Of all tasks with one name. */
struct task_tally {
    struct name *name;
    uint32_t zone, node;
    uint64_t calls, longest_ns; /* in the running frame */
    uint64_t ended;             /* in the run */

    uint64_t minute_end;                /* in ticks */
    uint64_t slowest_ns[SLOWEST_CALLS]; /* of that minute, each plus 1, the shortest first */

    /* Of a sample of the tasks: an estimate of their median, and the one that came nearest. */
    uint64_t median_ns, usual_ns;
    uint32_t usual_count;
    struct inner_zone usual[MAX_USUAL_ZONES];
};

struct tasks {
    struct open_tasks open;
    struct buffer tallies;
    uint32_t root;         /* the node of the channel (tasks), or 0 before the first task */
    uint32_t waiting_zone; /* the id of (waiting) */
    uint64_t measured;     /* the further measures of the channels that have run a task */
    struct buffer queue;   /* scratch: a heap of intakes */
    struct buffer texts;   /* scratch */
};

static inline void tasks_init(struct tasks *tasks)
{
    open_tasks_init(&tasks->open);
    tasks->tallies = tasks->queue = tasks->texts = MAPPED_BUFFER;
}

static inline void tasks_release(struct tasks *tasks)
{
    open_tasks_release(&tasks->open);
    buffer_release(&tasks->tallies);
    buffer_release(&tasks->queue);
    buffer_release(&tasks->texts);
}

#endif
