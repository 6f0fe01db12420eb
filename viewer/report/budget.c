#include "viewer/report/budget.h"

#include "viewer/common/amount.h"
#include "viewer/common/measure_names.h"

#include <stdio.h>
#include <string.h>

static const char *const statistic_names[STATISTIC_COUNT] = {
    "mean",     "p50",      "p95",      "p99",       "max",         "call_mean",   "call_max",
    "call_p50", "call_p95", "call_p99", "call_p999", "counter_min", "counter_max", "total",
};

struct quantity_label statistic_name(const struct budget *budget)
{
    const struct measure_row *row = &MEASURES[quantity_measure(budget->quantity)];
    bool leaves_out_callees = budget->quantity >= BASIC_QUANTITIES && row->has_hier &&
                              !quantity_is_hier(budget->quantity);
    struct quantity_label name;
    snprintf(name.text, sizeof name.text, "%s%s%s", budget->best ? "best_" : "",
             leaves_out_callees ? "self_" : "",
             budget->quantity == QUANTITY_HIER ? statistic_names[budget->statistic] : row->name);
    return name;
}

static bool read_zone(const char *start, const char *end, struct budget *budget,
                      struct failure *failure)
{
    start += strspn(start, " \t");
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    if (start == end) {
        return FAIL(failure, "it names no zone; for the frame itself, write (frame)");
    }
    if ((size_t)(end - start) >= sizeof budget->zone) {
        return FAIL(failure, "no zone has so long a name");
    }
    memcpy(budget->zone, start, (size_t)(end - start));
    return true;
}

/* Takes "best" off the front. Alone, it is of hier time. */
static bool read_best(const char *start, size_t size, struct budget *budget)
{
    for (size_t length = 0; length <= size; length++) {
        const char *rest = start + length;
        if (spells(start, length, "best")) {
            budget->best = spells(rest, size - length, "") ||
                           spells(rest, size - length, "total") ||
                           (quantity_parse(rest, size - length, true, &budget->quantity) &&
                            quantity_is_summed(budget->quantity));
            break;
        }
    }
    return budget->best;
}

static bool read_statistic(const char *start, const char *end, struct budget *budget,
                           struct failure *failure)
{
    size_t size = (size_t)(end - start);
    budget->quantity = QUANTITY_HIER;
    for (budget->statistic = 0; budget->statistic < STATISTIC_COUNT; budget->statistic++) {
        if (spells(start, size, statistic_names[budget->statistic])) {
            return true;
        }
    }
    budget->statistic = (enum statistic)(STATISTIC_CALL_P50 + call_percentile_parse(start, size));
    if (budget->statistic <= STATISTIC_CALL_P999) {
        return true;
    }
    budget->statistic = STATISTIC_TOTAL;
    return read_best(start, size, budget) || quantity_parse(start, size, true, &budget->quantity) ||
           FAIL(
               failure,
               "'%.*s' is not a statistic: use mean, p50, p95, p99, max, call_mean, call_p50, "
               "call_p95, call_p99, call_p999, call_max, counter_min, counter_max, best, total, %s",
               size < 80 ? (int)size : 80, start, measure_names().text);
}

static bool read_limit(const char *text, struct budget *budget, struct failure *failure)
{
    if (text[strspn(text, " \t")] == '\0') {
        return FAIL(failure, "no limit follows the <");
    }
    struct amount amount;
    if (!amount_parse(text, &amount, failure)) {
        return false;
    }
    budget->limit = amount.sign < 0 ? -amount.value : amount.value;
    /* A counter can be below 0, or in percent, so only a share with a sign is a change. */
    if (budget_is_of_counter(budget) && !(amount.unit == UNIT_PERCENT && amount.sign != 0)) {
        budget->unit = amount.unit;
        budget->limit /= amount.unit == UNIT_TIME ? 1e9 : 1;
        return true;
    }
    if (amount.unit == UNIT_PERCENT) {
        budget->kind = LIMIT_PERCENT;
        return amount.sign != 0 ||
               FAIL(failure, "a percentage is a change from the base, and needs a sign: +10%%");
    }
    budget->kind = amount.sign != 0 ? LIMIT_OFFSET : LIMIT_ABSOLUTE;
    if (MEASURES[quantity_measure(budget->quantity)].unit == IN_BYTES) {
        return amount.unit == UNIT_NONE || amount.unit == UNIT_BYTES ||
               FAIL(failure, "the limit is a size, in B, K, M or G");
    }
    if (!quantity_is_time(budget->quantity)) {
        return amount.unit == UNIT_NONE ||
               FAIL(failure, "%s are a count, which has no unit", statistic_name(budget).text);
    }
    return amount.unit == UNIT_TIME || FAIL(failure, "the limit needs a unit: ns, us, ms or s");
}

/* It is read from the right, as a zone's name can hold both ':' and '<'. */
bool budget_parse(const char *text, struct budget *budget, struct failure *failure)
{
    *budget = (struct budget){0};
    const char *colon = strrchr(text, ':');
    const char *sign = colon ? strpbrk(colon, "<>") : NULL;
    if (!sign) {
        return FAIL(failure, "write ZONE:STAT<LIMIT in quotes, as in 'physics:p99<2ms'");
    }
    budget->inclusive = sign[1] == '=';
    budget->is_floor = *sign == '>';
    if (!read_zone(text, colon, budget, failure) ||
        !read_statistic(colon + 1, sign, budget, failure)) {
        return false;
    }
    if (budget->is_floor && !budget_is_of_counter(budget)) {
        return FAIL(
            failure,
            "a budget is an upper limit: write ZONE:STAT<LIMIT in quotes, as in 'physics:p99<2ms'");
    }
    return read_limit(sign + 1 + budget->inclusive, budget, failure);
}
