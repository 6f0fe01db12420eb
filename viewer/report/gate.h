/* Holds a run against a budget. */
#ifndef VIEWER_REPORT_GATE_H
#define VIEWER_REPORT_GATE_H

#include "protocol/answer.h"
#include "viewer/report/budget.h"

enum verdict {
    VERDICT_KEPT,
    VERDICT_BROKEN,
    VERDICT_UNKNOWN, /* the run has no such figure */
};

/*
 * The answers come from diff_ask_totals; only a relative budget needs `base`. For any verdict but
 * the first, `why` gives the value and the limit, or the cause.
 */
enum verdict gate_judge(const struct budget *budget, const struct answer *now,
                        const struct answer *base, struct failure *why);

#endif
