/*
 * A zone's total with each frame taken from the run in which it was least. A neighbour only ever
 * adds time, and to CPU time too, so this is what the work takes on a machine that runs nothing
 * else.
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
    double *values[MAX_RUNS]; /* of each run, by frame. Many frames go in groups. */
};

/*
 * Adds the run that `query` selects. `summary` is its own, and `row` the zone's over the whole of
 * it; a key of 0 there stands for the frame itself. A run without all its frames counts as a whole.
 */
bool best_frames_add(struct best_frames *best, struct asker asker, const struct query *query,
                     const struct summary *summary, const struct zone_row *row, uint32_t quantity,
                     struct arena *arena, struct failure *failure);

double best_frames_total(const struct best_frames *best);

/*
 * The base's total, with each frame changed as it was in the median round of runs made in turns.
 * Where undisturbed frames are rare, or some are lucky, two least values differ by chance.
 */
double best_frames_changed_total(const struct best_frames *base, const struct best_frames *now);

#endif
