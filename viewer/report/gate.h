/* Holds the runs against a budget. */
#ifndef VIEWER_REPORT_GATE_H
#define VIEWER_REPORT_GATE_H

#include "server/export/diff_run.h"
#include "viewer/report/budget.h"

enum budget_result {
    BUDGET_KEPT,
    BUDGET_BROKEN,
    BUDGET_UNKNOWN, /* the run has no such figure */
};

/*
 * Only a relative budget needs runs of the base. For any result but the first, `why` gives the
 * value and the limit, or the cause.
 */
enum budget_result gate_judge(const struct budget *budget, const struct diff_runs *runs,
                              struct failure *why);

#endif
