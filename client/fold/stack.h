/* Inside the fold: what opening and closing calls, and passing time, do to a channel. */
#ifndef CLIENT_FOLD_STACK_H
#define CLIENT_FOLD_STACK_H

#include "client/fold/fold.h"

/* Gives the time up to `ticks` to whatever is earning it. */
void stack_advance(struct fold *fold, uint64_t ticks);

void stack_begin(struct fold *fold, uint64_t key, uint64_t token);
void stack_end(struct fold *fold);
void stack_leave(struct fold *fold, uint64_t token);
void stack_close_to(struct fold *fold, size_t depth);
/* The same for calls whose ends were skipped, which is a problem for manual zones only. */
void stack_abandon_to(struct fold *fold, size_t depth);
/* Ends the call at `depth` alone. Those inside it go on under its caller. */
void stack_remove(struct fold *fold, size_t depth);

void stack_set_pauses(struct fold *fold, uint32_t pauses);

/* Ends the spans of the open calls here; they go on as new spans. */
void stack_break_spans(struct fold *fold);

/* Moves the open calls under `root`. `keys` is the table that their paths are now in. */
void stack_move(struct fold *fold, uint32_t root, const struct paths *keys);

/* The span of an open call up to now. */
static inline struct kept_span stack_span(const struct fold *fold, const struct open_call *call,
                                          uint64_t now)
{
    uint64_t start = call->started + fold->paused_ticks;
    start = start > fold->span_start ? start : fold->span_start;
    return (struct kept_span){start, now - start, call->path,
                              (uint32_t)(call - fold_stack(fold) - 1)};
}

#endif
