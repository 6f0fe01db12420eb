/* From the parts of a task that has ended to a slow call. */
#ifndef CLIENT_SEND_SLOW_TASK_H
#define CLIENT_SEND_SLOW_TASK_H

#include "client/send/sender.h"

/* The task ended at its last change. The result's lists are in the session's scratch. */
struct slow_call slow_task_describe(struct sender *sender, const struct open_task *task,
                                    struct task_tally *tally);

#endif
