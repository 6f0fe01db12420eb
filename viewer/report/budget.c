#include "viewer/report/budget.h"

#include "viewer/common/amount.h"

#include <string.h>

static const char *const statistic_names[STATISTIC_COUNT] = {
    "mean", "p50", "p95", "p99", "max", "total", "self", "calls", "call_mean", "call_max",
};

const char *statistic_name(enum statistic statistic)
{
    return statistic_names[statistic];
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

static bool read_statistic(const char *start, const char *end, struct budget *budget,
                           struct failure *failure)
{
    size_t size = (size_t)(end - start);
    for (budget->statistic = 0; budget->statistic < STATISTIC_COUNT; budget->statistic++) {
        if (spells(start, size, statistic_names[budget->statistic])) {
            return true;
        }
    }
    return FAIL(failure,
                "'%.*s' is not a statistic: use mean, p50, p95, p99, max, total, self, calls, "
                "call_mean or call_max",
                size < 80 ? (int)size : 80, start);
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
    if (amount.unit == UNIT_PERCENT) {
        budget->kind = LIMIT_PERCENT;
        return amount.sign != 0 ||
               FAIL(failure, "a percentage is a change from the base, and needs a sign: +10%%");
    }
    budget->kind = amount.sign != 0 ? LIMIT_OFFSET : LIMIT_ABSOLUTE;
    if (budget->statistic == STATISTIC_CALLS) {
        return amount.unit == UNIT_NONE || FAIL(failure, "calls are a count, which has no unit");
    }
    return amount.unit == UNIT_TIME || FAIL(failure, "the limit needs a unit: ns, us, ms or s");
}

/* It is read from the right, as a zone's name can hold both ':' and '<'. */
bool budget_parse(const char *text, struct budget *budget, struct failure *failure)
{
    *budget = (struct budget){0};
    const char *colon = strrchr(text, ':');
    const char *less = colon ? strchr(colon, '<') : NULL;
    if (!less) {
        return FAIL(failure, "%swrite ZONE:STAT<LIMIT in quotes, as in 'physics:p99<2ms'",
                    colon && strchr(colon, '>') ? "a budget is an upper limit: " : "");
    }
    budget->inclusive = less[1] == '=';
    return read_zone(text, colon, budget, failure) &&
           read_statistic(colon + 1, less, budget, failure) &&
           read_limit(less + 1 + budget->inclusive, budget, failure);
}
