/*
 * Inside the fold: which functions are called how often, for how long, and by the zone that is
 * being opened. It is noted only for the moments in which libiprof-ondemand asks. Folds that run at
 * once may lose some of each other's counts, which only guide a choice.
 */
#ifndef CLIENT_FOLD_LOAD_H
#define CLIENT_FOLD_LOAD_H

#include "client/fold/functions.h"
#include "client/fold/state.h"

static inline bool load_is_watched(void)
{
    const struct switching *switching = functions_source()->switching;
    return switching && atomic_load_explicit(&switching->is_watching, memory_order_relaxed);
}

static inline void load_add_events(uint64_t count)
{
    struct switching *switching = functions_source()->switching;
    if (switching && count > 0) {
        atomic_fetch_add_explicit(&switching->events, count, memory_order_relaxed);
    }
}

/* A sample is a function's path that had calls in a frame. For before the tallies are taken, */
void load_add_frame(const struct fold *fold, uint64_t start);
/* and for when those of the running frame are copied, which is never often. */
void load_add_running_frame(const struct fold *fold);

/* Each takes a function's call that is on the fold's stack. */
void load_note_entry(struct fold *fold, const struct open_call *call);
void load_note_exit(const struct fold *fold, const struct open_call *call);

#endif
