/* Compares the zones of a base with those of now, each side being one run or several. */
#ifndef SERVER_EXPORT_DIFF_H
#define SERVER_EXPORT_DIFF_H

#include "server/export/diff_run.h"

enum diff_presence { DIFF_IN_BOTH, DIFF_NEW, DIFF_VANISHED };

/* Of one percentile of a zone's calls. */
struct call_change {
    double base_ns, now_ns;
    bool within_noise; /* of the runs, or no more than the step between two bins */
};

struct diff_row {
    struct zone_info zone; /* as it is now, unless it has vanished */
    enum diff_presence presence;
    bool per_frame; /* else totals: there are no frames, or it ran only before or after them */
    bool measured;  /* every run has the quantity for it; if not, there is no change */
    struct figures base, now;
    double change;     /* of the quantity: now less base */
    double relative;   /* the change over the base: 0.1 is +10%; 0 where the base is 0 */
    double margin;     /* its 95% interval reaches this far to either side; -1 if there is none */
    bool within_noise; /* that interval holds 0 */
    bool has_per_call; /* every run has percentiles of its calls */
    struct call_change per_call[CALL_PERCENTILES];
};

/* It points into the runs, and into the arena that it was made in. */
struct diff {
    uint32_t quantity;
    bool per_frame;             /* all runs mark frames */
    struct diff_row frame;      /* the frame's length, or else the run's, as self and hier time */
    LIST(struct diff_row) rows; /* largest change first, those per frame before the totals */
    const struct diff_row **by_key;
};

/*
 * Each side has a run, and those with blocks were asked for `quantity`. If the first of now holds
 * only a window of the zones, none is listed as vanished. Zones are paired by key, or else by name,
 * so that a function which moved to another line is still the same one.
 */
bool diff_compare(const struct diff_runs *runs, uint32_t quantity, struct arena *arena,
                  struct diff *diff, struct failure *failure);

/* The row of the zone with this key, or NULL. */
const struct diff_row *diff_find(const struct diff *diff, uint64_t key);

#endif
