/*
 * Inside the fold: gives blocked time, preempted time and faults to call paths.
 *
 * A gap is the time between two events, which is all one path's. The fold notes the gaps that are
 * long enough to hold a switch or a fault. A reading says how long the thread was off the processor
 * since the one before, and that goes to the longest of those gaps first. So do the faults.
 *
 * A reading comes just before the edge that took it, so the last gap is still ahead of the fold,
 * and marks may lie in it. That gap's share is dealt out evenly as the fold passes through it.
 */
#ifndef CLIENT_FOLD_STALLS_H
#define CLIENT_FOLD_STALLS_H

#include "client/fold/state.h"

#define STALL_MEASURES                                                                             \
    (MEASURE_BIT(MEASURE_BLOCKED) | MEASURE_BIT(MEASURE_PREEMPTED) | MEASURE_BIT(MEASURE_FAULTS))

/* For a gap that is longer than `shortest_gap`. */
static inline void stalls_note_gap(struct stalls *stalls, struct gap gap)
{
    if (stalls->gap_count < GAP_LIMIT) {
        stalls->gaps[stalls->gap_count++] = gap;
    }
}

/* Whether the fold is inside the last gap of a reading, where only stalls_pass may take it. */
static inline bool stalls_are_ahead(const struct fold *fold)
{
    return fold->now < fold->stalls.last.at;
}

/* While they are: for a gap that starts at the fold's time. */
void stalls_pass(struct fold *fold, uint64_t length, uint32_t path);

/* A first reading, or one from another channel of the thread, is only something to count from. */
void stalls_take_reading(struct fold *fold, struct cpu_reading reading, bool is_first);

/* Whether the thread has had no edge since well before the mark, and so took no reading for it. */
bool stalls_lack_reading(const struct fold *fold, uint64_t mark_ticks);

/* Takes one for such a thread, at `now`. Returns false where it has ended. */
bool stalls_read_from_outside(const struct fold *fold, uint64_t now, struct cpu_reading *reading,
                              bool *is_blocked);
void stalls_take_outside_reading(struct fold *fold, struct cpu_reading reading, bool is_blocked);

#endif
