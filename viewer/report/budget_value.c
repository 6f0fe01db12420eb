#include "viewer/report/budget_value.h"

#include "protocol/short_name.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* Of further measures, the frame has what all threads had, in their zones and outside them. */
static void add_further(struct figures *sum, const struct zone_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (rows[i].zone.flags & ZONE_GPU) {
            continue;
        }
        const struct figures *figures = &rows[i].figures;
        sum->measured &= figures->measured;
        for (uint32_t measure = FIRST_FURTHER_MEASURE; measure < MEASURE_COUNT; measure++) {
            double *total = &sum->of[QUANTITY_OF(measure)];
            double value = figures->of[QUANTITY_OF(measure)];
            *total = MEASURES[measure].rule == BY_MAXIMUM ? fmax(*total, value) : *total + value;
            sum->of[HIER_QUANTITY_OF(measure)] = *total;
        }
    }
}

static bool is_the_frame(const struct budget *budget)
{
    return strcasecmp(budget->zone, "(frame)") == 0;
}

/* The frame, as a zone that is called once a frame and fills the run. */
static struct zone_row frame_as_zone(const struct answer *answer)
{
    const struct summary *summary = &answer->summary;
    double run_ns = summary_elapsed_ns(summary);
    struct zone_row row = {
        .figures = {.of = {run_ns, run_ns,
                           (double)summary->frames, [QUANTITY_LONGEST] = summary->frame_ns.max},
                    .measured = summary->measured},
        .call_mean_ns = summary->frame_ns.mean,
        .call_max_ns = summary->frame_ns.max,
        .per_frame_ns = summary->frame_ns,
    };
    add_further(&row.figures, answer->zones.items, answer->zones.count);
    add_further(&row.figures, answer->own_rows.items, answer->own_rows.count);
    return row;
}

static bool find_zone(const struct answer *answer, const char *name, struct zone_row *row,
                      struct failure *why)
{
    const char *similar = NULL;
    for (size_t i = 0; i < answer->zones.count; i++) {
        const char *candidate = answer->zones.items[i].zone.name;
        if (strcmp(candidate, name) == 0) {
            *row = answer->zones.items[i];
            return true;
        }
        if (strcasecmp(candidate, name) == 0 || (!similar && strcasestr(candidate, name))) {
            similar = candidate;
        }
    }
    const struct zone_row *like[2] = {NULL, NULL};
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_info *zone = &answer->zones.items[i].zone;
        if (short_name_stands_for(name, zone->name, zone->kind == ZONE_FUNCTION)) {
            like[like[0] != NULL] = &answer->zones.items[i];
        }
    }
    if (like[1]) {
        return FAIL(why, "several zones are named '%.150s'; take the whole name from the CSV",
                    name);
    }
    const struct partial_functions *off = &answer->summary.functions_off;
    for (size_t i = 0; i < off->listed.count; i++) {
        const char *function = off->listed.items[i].name;
        if (strcmp(name, function) == 0 || short_name_stands_for(name, function, true)) {
            return FAIL(why, "the function '%.150s' was switched off; name it in IPROF_FUNCTIONS",
                        name);
        }
    }
    if (like[0]) {
        *row = *like[0];
        return true;
    }
    similar = strcasecmp(name, "frame") == 0 ? "(frame)" : similar;
    return similar ? FAIL(why, "the zone '%.150s' never ran; did you mean '%.150s'?", name, similar)
                   : FAIL(why, "the zone '%.150s' never ran%s", name,
                          answer->summary.other_sessions ? " here; --process picks other processes"
                                                         : "");
}

bool budget_row(const struct budget *budget, const struct answer *answer, struct zone_row *row,
                struct failure *why)
{
    if (!is_the_frame(budget)) {
        return find_zone(answer, budget->zone, row, why);
    }
    *row = frame_as_zone(answer);
    return true;
}

static double statistic_of(const struct zone_row *row, const struct budget *budget)
{
    const double values[STATISTIC_COUNT] = {
        [STATISTIC_MEAN] = row->per_frame_ns.mean,
        [STATISTIC_P50] = row->per_frame_ns.p50,
        [STATISTIC_P95] = row->per_frame_ns.p95,
        [STATISTIC_P99] = row->per_frame_ns.p99,
        [STATISTIC_MAX] = row->per_frame_ns.max,
        [STATISTIC_CALL_MEAN] = row->call_mean_ns,
        [STATISTIC_CALL_MAX] = row->call_max_ns,
        [STATISTIC_CALL_P50] = row->per_call_ns.at[CALL_P50],
        [STATISTIC_CALL_P95] = row->per_call_ns.at[CALL_P95],
        [STATISTIC_CALL_P99] = row->per_call_ns.at[CALL_P99],
        [STATISTIC_CALL_P999] = row->per_call_ns.at[CALL_P999],
        [STATISTIC_TOTAL] = row->figures.of[budget->quantity],
    };
    return values[budget->statistic];
}

static bool is_of_frames(const struct budget *budget)
{
    bool is_of_calls = budget->statistic != STATISTIC_TOTAL || budget->quantity == QUANTITY_CALLS ||
                       budget->quantity == QUANTITY_LONGEST;
    return budget->statistic <= STATISTIC_MAX || (is_the_frame(budget) && is_of_calls);
}

static bool is_of_call_percentiles(const struct budget *budget)
{
    return budget->statistic >= STATISTIC_CALL_P50 && budget->statistic <= STATISTIC_CALL_P999;
}

/* Lengths come by the second, and those at the ends of a short stretch are much of it. */
static bool lacks_many_lengths(const struct budget *budget, const struct summary *summary,
                               const struct zone_row *row)
{
    bool all_are_short = budget->kind == LIMIT_ABSOLUTE && row->call_max_ns < budget->limit;
    return is_of_call_percentiles(budget) && summary->stretch.to_ns && !all_are_short &&
           row->recursion == 0 && (double)row->per_call_ns.count < 0.9 * row->figures.calls;
}

double budget_doubt(const struct budget *budget, const struct answer *answer)
{
    struct zone_row row;
    struct failure why;
    return is_of_call_percentiles(budget) && find_zone(answer, budget->zone, &row, &why)
               ? row.per_call_ns.doubt[budget->statistic - STATISTIC_CALL_P50]
               : 0;
}

/* The count of frames is among the totals. */
const char *budget_missing(const struct budget *budget, const struct answer *answer)
{
    struct zone_row row;
    struct failure why;
    bool is_found = find_zone(answer, budget->zone, &row, &why);
    if (is_found && zone_is_partial(&row.zone)) {
        return "the function was on for only a part of the run; name it in IPROF_FUNCTIONS";
    }
    if (is_found && lacks_many_lengths(budget, &answer->summary, &row)) {
        return "over a tenth of the calls are in seconds that the stretch cuts; take a longer one";
    }
    return summary_missing(&answer->summary,
                           is_of_frames(budget) && budget->quantity != QUANTITY_CALLS);
}

/* Pools may be counted all the same, and would pass for the whole. */
static bool sees_allocator(const struct budget *budget, const struct summary *summary,
                           struct failure *why)
{
    bool is_of_allocations = MEASURE_BIT(quantity_measure(budget->quantity)) & ALLOCATION_MEASURES;
    for (size_t i = 0; is_of_allocations && i < summary->problems.count; i++) {
        if (strcmp(summary->problems.items[i].kind, "malloc_not_wrapped") == 0) {
            return FAIL(why, "%s", summary->problems.items[i].explanation);
        }
    }
    return true;
}

static bool measure_counter(const struct budget *budget, const struct answer *answer, double *value,
                            struct failure *why)
{
    static const enum amount_unit UNITS[] = {[COUNTER_PLAIN] = UNIT_NONE,
                                             [COUNTER_IN_BYTES] = UNIT_BYTES,
                                             [COUNTER_IN_SECONDS] = UNIT_TIME,
                                             [COUNTER_IN_PERCENT] = UNIT_PERCENT};
    for (size_t i = 0; i < answer->counters.count; i++) {
        const struct counter_row *counter = &answer->counters.items[i];
        if (strcmp(counter->name, budget->zone) != 0) {
            continue;
        }
        *value = budget->statistic == STATISTIC_COUNTER_MIN ? counter->min : counter->max;
        bool has_unit = *counter_unit_name(counter->unit);
        /* With no unit it may count bytes or percent, but it is anyone's guess in what a time is.
         */
        return budget->unit == UNIT_NONE ||
               (has_unit ? budget->unit == UNITS[counter->unit]
                         : budget->unit == UNIT_BYTES || budget->unit == UNIT_PERCENT) ||
               FAIL(why, "the limit's unit is not the counter's, which is %s",
                    has_unit ? counter_unit_name(counter->unit) : "a plain number");
    }
    return FAIL(why, "the counter '%.150s' was never set", budget->zone);
}

bool budget_value(const struct budget *budget, const struct answer *answer, double *value,
                  struct failure *why)
{
    if (budget_is_of_counter(budget)) {
        return measure_counter(budget, answer, value, why);
    }
    bool is_frame = is_the_frame(budget);
    struct zone_row row;
    if (!budget_row(budget, answer, &row, why) || !sees_allocator(budget, &answer->summary, why)) {
        return false;
    }
    bool is_of_single_calls =
        budget->statistic > STATISTIC_MAX && budget->statistic != STATISTIC_TOTAL;
    if (!is_of_single_calls && !zone_has_quantity(&row.zone, budget->quantity)) {
        return FAIL(why, "a task has no %s; use calls, call_max, or call_p99 and the like",
                    statistic_name(budget).text);
    }
    if (!figures_have(&row.figures, budget->quantity)) {
        return FAIL(why, "%s was not measured %s",
                    MEASURES[quantity_measure(budget->quantity)].name,
                    answer->summary.measured & MEASURE_BIT(quantity_measure(budget->quantity))
                        ? "on all of its channels; pick one with --channel"
                        : "in this run");
    }
    if (budget->statistic == STATISTIC_CALL_MEAN && (row.zone.flags & ZONE_TASK) &&
        row.per_call_ns.count == 0) {
        return FAIL(why, "it has no call_mean, as the length of no task that ended is known");
    }
    if (is_of_call_percentiles(budget) && row.per_call_ns.count == 0) {
        return FAIL(why, "it has no %s: %s", statistic_name(budget).text,
                    is_frame ? "for frames, use p50, p95 or p99"
                    : answer->summary.stretch.to_ns
                        ? "that takes a manual zone on the exact clock, all of its channels, and a "
                          "stretch of whole seconds of calls that are still kept"
                        : "that takes a manual zone on the exact clock, a call that has "
                          "ended, all of its channels, and a client of 0.2 or later");
    }
    bool needs_frames = is_of_frames(budget);
    if (needs_frames && answer->summary.automatic_frames) {
        return FAIL(why,
                    "the program marks no frames, so there is no %s per frame; use total, or "
                    "call_p99 and the like",
                    statistic_name(budget).text);
    }
    if (needs_frames && !is_frame && answer->summary.stretch.has_aged) {
        return FAIL(why,
                    "frames of that stretch have aged out, so it has no %s per frame; use total, "
                    "or call_p99 and the like",
                    statistic_name(budget).text);
    }
    if (needs_frames && row.per_frame_ns.count == 0) {
        return FAIL(why, "it ran in no whole frame after start-up, so it has no %s; use total",
                    statistic_name(budget).text);
    }
    *value = statistic_of(&row, budget);
    return true;
}
