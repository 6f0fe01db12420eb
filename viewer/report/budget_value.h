/* The figure that a budget is about, in one run. */
#ifndef VIEWER_REPORT_BUDGET_VALUE_H
#define VIEWER_REPORT_BUDGET_VALUE_H

#include "protocol/answer.h"
#include "viewer/report/budget.h"

/* Its zone, or the frame as one. Where these two find none, `why` gives the cause. */
bool budget_row(const struct budget *budget, const struct answer *answer, struct zone_row *row,
                struct failure *why);
bool budget_value(const struct budget *budget, const struct answer *answer, double *value,
                  struct failure *why);

/* Why the value is of only a part of the run, or NULL. */
const char *budget_missing(const struct budget *budget, const struct answer *answer);

/* How much more a percentile could be, for the seconds that the ends of a stretch cut. */
double budget_doubt(const struct budget *budget, const struct answer *answer);

#endif
