/*
 * A zone's total with each frame taken from the run in which it was least. A neighbour only ever
 * adds time, and to CPU time too, so this is what the work takes on a machine that runs nothing
 * else. But some loops are now and then much faster than usual, and their least is chance: then
 * each frame's median is taken.
 */
#ifndef VIEWER_REPORT_BEST_FRAMES_H
#define VIEWER_REPORT_BEST_FRAMES_H

#include "server/export/estimate.h"
#include "server/export/export.h"

/* All zero before the first run. */
struct best_frames {
    size_t runs;
    bool differ;              /* the runs do not make the same calls in the same frames */
    uint64_t calls_hash;      /* of the first run's */
    size_t count;             /* of frames, and one for all that is in no frame */
    double *ranked[MAX_RUNS]; /* the least of each, then the next. Many frames go in groups. */
};

/*
 * Adds the run that `query` selects. `summary` is its own, and `row` the zone's over the whole of
 * it; a key of 0 there stands for the frame itself. A run without all its frames counts as a whole.
 */
bool best_frames_add(struct best_frames *best, struct asker asker, const struct query *query,
                     const struct summary *summary, const struct zone_row *row, uint32_t quantity,
                     struct arena *arena, struct failure *failure);

/* Whether the lowest values are far more scattered than the middle ones. */
bool best_frames_are_chance(const struct best_frames *best);

/* With each frame's value of that rank, from 0 for the least. */
double best_frames_total(const struct best_frames *best, size_t rank);

#endif
