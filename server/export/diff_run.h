/* One run, as a comparison and the budgets need it once its source is closed. */
#ifndef SERVER_EXPORT_DIFF_RUN_H
#define SERVER_EXPORT_DIFF_RUN_H

#include "server/export/estimate.h"
#include "server/export/export.h"

struct diff_run {
    struct answer totals; /* every zone, with percentiles */
    struct answer steady; /* the same; those that ran in its frames are without their start-up */
    struct block_sums lengths;
    /* For each zone, its sums of the query's quantity in those blocks. NULL without blocks. */
    double (*blocks)[FRAME_BLOCKS];
};

/* The two sides of a comparison. Budgets that are not relative need no base. */
struct diff_runs {
    const struct diff_run *base, *now;
    size_t base_count, now_count; /* at most MAX_RUNS each */
    bool in_turns;                /* each run of the base was made next to that of `now` */
};

/* Asks in the selection and scope of `query`. Only a whole run gets blocks, and loses its start-up.
 */
bool diff_run_ask(struct asker asker, const struct query *query, struct arena *arena,
                  struct diff_run *run, struct failure *failure);

/* The totals alone, which is enough for budgets. */
bool diff_run_ask_totals(struct asker asker, const struct query *query, struct arena *arena,
                         struct diff_run *run, struct failure *failure);

/* Whether the program has marked a frame beyond its start-up. */
bool diff_has_frames(const struct answer *answer);

#endif
