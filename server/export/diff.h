/* Compares the zones of two runs. */
#ifndef SERVER_EXPORT_DIFF_H
#define SERVER_EXPORT_DIFF_H

#include "server/export/export.h"

enum diff_presence { DIFF_IN_BOTH, DIFF_NEW, DIFF_VANISHED };

struct diff_row {
    struct zone_info zone; /* as it is now, unless it has vanished */
    enum diff_presence presence;
    bool per_frame; /* else totals: there are no frames, or it ran only before or after them */
    struct figures base, now;
    double change;     /* of the quantity: now less base */
    double relative;   /* the change over the base: 0.1 is +10%; 0 where the base is 0 */
    bool within_noise; /* the change is no larger than the zone varies from frame to frame */
};

/* It points into both answers, and into the arena that it was made in. */
struct diff {
    uint32_t quantity;
    bool per_frame;             /* both runs mark frames */
    struct diff_row frame;      /* the frame's length, or else the run's, as self and hier time */
    LIST(struct diff_row) rows; /* largest change first, those per frame before the totals */
    const struct diff_row **by_key;
};

/*
 * Asks for one side of a comparison: every zone, with percentiles, in the selection and scope of
 * `query`. For a whole run, the zones that ran in its frames are given without their start-up.
 */
bool diff_ask(struct asker asker, const struct query *query, struct arena *arena,
              struct answer *answer, struct failure *failure);

/* The same with start-up left in: for budgets, and to compare with a run that has no frames. */
bool diff_ask_totals(struct asker asker, const struct query *query, struct arena *arena,
                     struct answer *answer, struct failure *failure);

/* Whether the program has marked a frame beyond its start-up. */
bool diff_has_frames(const struct answer *answer);

/*
 * `base` comes from diff_ask. `now` is any answer with PART_ZONES and PART_PERCENTILES; if it
 * holds only a window of the zones, none is listed as vanished. Zones are paired by key, or else
 * by name, so that a function which moved to another line is still the same one.
 */
bool diff_compare(const struct answer *base, const struct answer *now, uint32_t quantity,
                  struct arena *arena, struct diff *diff, struct failure *failure);

/* The row of the zone with this key, or NULL. */
const struct diff_row *diff_find(const struct diff *diff, uint64_t key);

#endif
