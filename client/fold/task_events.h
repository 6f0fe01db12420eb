/* Inside the fold: the events of tasks, and of zones that are suspended. See task_log.h. */
#ifndef CLIENT_FOLD_TASK_EVENTS_H
#define CLIENT_FOLD_TASK_EVENTS_H

#include "client/fold/state.h"

/* Takes begins and ends from up to `count` events, while no scope is open, up to `latest`. */
void fold_quick_tasks(struct fold *fold, struct event *event, size_t count, uint64_t latest);

/* Gives the innermost scope's task the entries of the call log that have not been counted. */
void task_events_take_calls(struct fold *fold);

/* The rest need a call log that is all counted. */
void task_events_apply(struct fold *fold, uint64_t body);
/* The text in `data` is a note on the innermost zone. */
void task_events_take_note(struct fold *fold);
/* With RECORD_LEAVE as the channel stops running, and RECORD_ENTER as it goes on. */
void task_events_switch_scopes(struct fold *fold, enum task_record_kind kind);

#endif
