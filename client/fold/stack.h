/* Inside the fold: what opening and closing calls, and passing time, do to a channel. */
#ifndef CLIENT_FOLD_STACK_H
#define CLIENT_FOLD_STACK_H

#include "client/fold/stalls.h"

/* Gives the time up to `ticks` to whatever is earning it. */
void stack_advance(struct fold *fold, uint64_t ticks);

void stack_begin(struct fold *fold, uint64_t key, uint64_t token);
void stack_end(struct fold *fold);
void stack_leave(struct fold *fold, uint64_t token);
void stack_close_to(struct fold *fold, size_t depth);
/* The same for calls whose ends were skipped, which is a problem for manual zones only. */
void stack_abandon_to(struct fold *fold, size_t depth);
/* Opens a call again, under whatever is now the innermost. It has been counted already. */
void stack_reopen(struct fold *fold, struct open_call call, uint64_t key);
/* Ends the call at `depth` alone. Those inside it go on under its caller. */
void stack_remove(struct fold *fold, size_t depth);
void stack_remove_all(struct fold *fold, bool (*is_removed)(const struct open_call *call));

void stack_set_pauses(struct fold *fold, uint32_t pauses);

/* Ends the spans of the open calls here; they go on as new spans. */
void stack_break_spans(struct fold *fold);

/* Moves the open calls under `root`. `keys` is the table that their paths are now in. */
void stack_move(struct fold *fold, uint32_t root, const struct paths *keys);

/* For a gap that is not the last of a reading. */
ALWAYS_INLINE void stack_earn(struct fold *fold, struct path *running, struct gap gap)
{
    running->tally.self += gap.length;
    if (UNLIKELY(gap.length > fold->stalls.shortest_gap)) {
        stalls_note_gap(&fold->stalls, gap);
    }
}

/* As a timeline counts it: 0 for the outermost. */
static inline uint32_t stack_depth_of(const struct fold *fold, const struct open_call *call)
{
    return (uint32_t)(call - fold_stack(fold) - 1);
}

/* The span of an open call up to now. */
static inline struct kept_span stack_span(const struct fold *fold, const struct open_call *call,
                                          uint64_t now)
{
    uint64_t start = call->started + fold->paused_ticks;
    start = start > fold->span_start ? start : fold->span_start;
    return (struct kept_span){start, now - start, call->path, stack_depth_of(fold, call)};
}

/* For a call that ends at `now`: its length for the tally of its path, and its span. */
static inline void stack_measure(struct fold *fold, const struct open_call *call,
                                 struct tally *tally, uint64_t now)
{
    assert(call->started + fold->paused_ticks <= now);
    uint64_t length = now - fold->paused_ticks - call->started;
    /* Without a branch, which the first calls of every path in every frame would get wrong. */
    tally->longest = larger(tally->longest, length & -(uint64_t)(call->level == 1));
    if (length >= fold->extras.shortest_span && !fold->pauses) {
        extras_add_span(&fold->extras, stack_span(fold, call, now));
    }
}

static inline struct log_entry stack_log_entry(const struct fold *fold,
                                               const struct open_call *call, uint64_t now)
{
    return (struct log_entry){call->started, now - fold->paused_ticks - call->started, call->path,
                              call->level};
}

#endif
