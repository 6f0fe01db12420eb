/* What --budget takes: ZONE:STAT<LIMIT. */
#ifndef VIEWER_REPORT_BUDGET_H
#define VIEWER_REPORT_BUDGET_H

#include "protocol/bounds.h"
#include "protocol/failure.h"
#include "server/export/quantity.h"
#include "viewer/common/amount.h"

enum statistic {
    STATISTIC_MEAN,
    STATISTIC_P50,
    STATISTIC_P95,
    STATISTIC_P99,
    STATISTIC_MAX,
    /* Those above are per frame, those below of the whole run. */
    STATISTIC_CALL_MEAN,
    STATISTIC_CALL_MAX,
    STATISTIC_CALL_P50, /* and the others of CALL_PERCENTILE_ROWS */
    STATISTIC_CALL_P95,
    STATISTIC_CALL_P99,
    STATISTIC_CALL_P999,
    STATISTIC_COUNTER_MIN,
    STATISTIC_COUNTER_MAX,
    STATISTIC_TOTAL, /* of the budget's quantity; the word alone means hier time */
    STATISTIC_COUNT,
};

enum limit_kind {
    LIMIT_ABSOLUTE,
    LIMIT_OFFSET,  /* added to the base's value */
    LIMIT_PERCENT, /* of the base's value, added to it */
};

struct budget {
    char zone[2 * MAX_NAME_BYTES + 1]; /* a name and what qualifies it */
    enum statistic statistic;
    uint32_t quantity;     /* hier time, unless a measure is named */
    bool best;             /* a total, with each frame from the run in which it was least */
    bool inclusive;        /* written with <= */
    bool is_floor;         /* written with >, which only a counter's can be */
    enum amount_unit unit; /* as it was typed, for a counter */
    enum limit_kind kind;
    double limit; /* in the quantity's unit, or in percent; only a relative one can be negative */
};

/* A pure function, which takes any text. */
bool budget_parse(const char *text, struct budget *budget, struct failure *failure);

/* As it is typed. */
struct quantity_label statistic_name(const struct budget *budget);

static inline bool budget_is_of_counter(const struct budget *budget)
{
    return budget->statistic == STATISTIC_COUNTER_MIN || budget->statistic == STATISTIC_COUNTER_MAX;
}

#endif
