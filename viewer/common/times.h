/* The times of --from and --to, as people type them. */
#ifndef VIEWER_COMMON_TIMES_H
#define VIEWER_COMMON_TIMES_H

#include "protocol/answer.h"
#include "protocol/query.h"

/* No model knows this anchor: times_settle_days must pick the day first. */
enum { AFTER_LOCAL_MIDNIGHT = 100 };

/* Reads "90s", "1h30min", "-5min", "14:02", "2:02 pm", "now" or an ISO 8601 time. */
bool times_parse(const char *text, struct time_bound *bound, struct failure *failure);

bool times_need_day(const struct query *query);

/* Gives a time of day its date: the last on which the processes ran then, or else the nearest. */
void times_settle_days(struct query *query, const struct summary *run);

#endif
