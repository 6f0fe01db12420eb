/* Inside the fold: counts allocations for the innermost zone, and keeps the channel's block log. */
#ifndef CLIENT_FOLD_ALLOCATIONS_H
#define CLIENT_FOLD_ALLOCATIONS_H

#include "client/fold/state.h"

/* Takes the run of EVENT_BLOCK at the tail, which is `event`, but no more than `count`. */
void allocations_fold(struct fold *fold, struct event *event, size_t count);

void allocations_begin_turn(struct fold *fold, uint64_t turn, uint64_t mark_count);

/* Moves the young blocks to the log, which then has all that has been folded. */
void allocations_flush(struct fold *fold);

void allocations_release(struct fold *fold);

#endif
