/* Holds the runs against a budget. */
#ifndef VIEWER_REPORT_GATE_H
#define VIEWER_REPORT_GATE_H

#include "server/export/diff_run.h"
#include "viewer/report/best_frames.h"
#include "viewer/report/budget.h"

enum budget_result {
    BUDGET_KEPT,
    BUDGET_BROKEN,
    BUDGET_UNKNOWN, /* the run has no such figure */
};

/* What a `best` budget has gathered from each side's runs. */
struct best_sides {
    struct best_frames base, now;
};

/* For such a budget, call this with each run while its source is open. */
bool gate_gather(const struct budget *budget, struct asker asker, const struct query *query,
                 const struct answer *totals, struct best_frames *best, struct arena *arena,
                 struct failure *failure);

/*
 * Only a relative budget needs runs of the base. For any result but the first, `why` gives the
 * value and the limit, or the cause.
 */
enum budget_result gate_judge(const struct budget *budget, const struct diff_runs *runs,
                              const struct best_sides *best, struct failure *why);

#endif
