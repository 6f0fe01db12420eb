/*
 * Joins what the channels have noted about tasks (fold/task_log.h), in the order of time.
 *
 * A task's name is a node of the channel (tasks), with calls and a longest call but no time. A task
 * that ends goes into the lengths of calls, and if it is slow among the slowest calls.
 */
#ifndef CLIENT_SEND_TASKS_H
#define CLIENT_SEND_TASKS_H

#include "client/send/sender.h"

/* Takes the records before `ticks`. Every channel must have been collected since that instant. */
void tasks_join(struct sender *sender, uint64_t ticks);

/* That takes a walk over their table, so a large one gets it less often. */
static inline bool tasks_are_due_for_measuring(const struct sender *sender,
                                               const struct frame *frame)
{
    bool is_large = COUNT(struct open_task, sender->tasks.open.items) > 4096;
    unsigned period_bits = is_large ? 30 : 26; /* about 1 s and 67 ms */
    return (frame->start_ns ^ (frame->start_ns + frame->length_ns)) >> period_bits;
}

/* Counts the age of each open task towards the longest call, so that one that hangs shows. */
void tasks_measure_open(struct sender *sender, uint64_t ticks);

/* Adds the tasks that have ended to the frame that is being written. */
void tasks_add_samples(struct sender *sender, const struct frame *frame);

#endif
