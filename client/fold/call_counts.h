/* Inside the fold: bins the lengths of the calls in the log, and finds the slowest. See call_log.h.
 */
#ifndef CLIENT_FOLD_CALL_COUNTS_H
#define CLIENT_FOLD_CALL_COUNTS_H

#include "client/fold/state.h"

void call_counts_take_new(struct fold *fold);

/* After each step or run of the fold, and so before its pauses or its owner change. */
static inline void call_counts_update(struct fold *fold)
{
    if (fold->calls.counted < COUNT(struct log_entry, fold->calls.entries)) {
        call_counts_take_new(fold);
    }
}

/*
 * The frame has ended. Its calls go to the worker, unless it is discarded. Where the next is known
 * to be kept too, the two count their lengths together.
 */
void call_counts_end_frame(struct fold *fold, bool is_kept, bool is_next_kept);

/* Moves what is finished to the ends of the two. Out of memory it returns false, and loses nothing.
 */
bool call_counts_hand_over(struct fold *fold, struct buffer *lengths, struct buffer *captured);

#endif
