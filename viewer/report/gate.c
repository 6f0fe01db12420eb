#include "viewer/report/gate.h"

#include "server/export/number.h"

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

/* The frame, as a zone that is called once a frame and fills the run. */
static struct zone_row frame_as_zone(const struct answer *answer)
{
    const struct summary *summary = &answer->summary;
    struct zone_row row = {
        .figures = {.of = {summary->duration_ns, summary->duration_ns,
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
    if (summary_has_off(&answer->summary, name)) {
        return FAIL(why, "the function '%.150s' was switched off; name it in IPROF_FUNCTIONS",
                    name);
    }
    similar = strcasecmp(name, "frame") == 0 ? "(frame)" : similar;
    return similar ? FAIL(why, "the zone '%.150s' never ran; did you mean '%.150s'?", name, similar)
                   : FAIL(why, "the zone '%.150s' never ran%s", name,
                          answer->summary.other_sessions ? " here; --process picks other processes"
                                                         : "");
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
    return budget->statistic <= STATISTIC_MAX ||
           (strcasecmp(budget->zone, "(frame)") == 0 && is_of_calls);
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

/* How much more the percentile could be in any of the runs. */
static double doubt_of(const struct budget *budget, const struct diff_run *runs, size_t count)
{
    double doubt = 0;
    for (size_t i = 0; is_of_call_percentiles(budget) && i < count; i++) {
        struct zone_row row;
        struct failure why;
        if (find_zone(&runs[i].totals, budget->zone, &row, &why)) {
            doubt = fmax(doubt, row.per_call_ns.doubt[budget->statistic - STATISTIC_CALL_P50]);
        }
    }
    return doubt;
}

/* The mean frames of a run, or the mean calls of the zone. */
static double mean_work(const struct budget *budget, const struct diff_run *runs, size_t count,
                        bool of_calls)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const struct summary *summary = &runs[i].totals.summary;
        struct zone_row row;
        struct failure why;
        /* Automatic frames measure time, which is work only in a stretch of a steady load. */
        if (!summary->automatic_frames || summary->stretch.to_ns) {
            bool has_calls = of_calls && find_zone(&runs[i].totals, budget->zone, &row, &why);
            sum += has_calls ? row.figures.calls : (double)summary->frames;
        }
    }
    return sum / (double)count;
}

/* Where both the frames and the zone's calls are clearly fewer than in the base, the larger share;
 * else 1.
 */
static double share_of_work(const struct budget *budget, const struct diff_runs *runs)
{
    if (budget->kind == LIMIT_ABSOLUTE || budget->statistic != STATISTIC_TOTAL ||
        !quantity_is_summed(budget->quantity) || budget->quantity == QUANTITY_CALLS ||
        MEASURES[quantity_measure(budget->quantity)].rule == BY_RISE) {
        return 1;
    }
    double share = 0;
    for (int of_calls = 0; of_calls < 2; of_calls++) {
        double now = mean_work(budget, runs->now, runs->now_count, of_calls);
        double base = mean_work(budget, runs->base, runs->base_count, of_calls);
        share = fmax(share, now > 0 && now < base ? now / base : 1);
    }
    return share < 0.99 ? share : 1;
}

static bool keeps(const struct budget *budget, double value, double limit)
{
    return (budget->is_floor ? value > limit : value < limit) ||
           (budget->inclusive && value == limit);
}

/* The count of frames is among the totals. */
static const char *missing_for(const struct budget *budget, const struct answer *answer)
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

static bool measure(const struct budget *budget, const struct answer *answer, double *value,
                    struct failure *why)
{
    if (budget_is_of_counter(budget)) {
        return measure_counter(budget, answer, value, why);
    }
    bool is_frame = strcasecmp(budget->zone, "(frame)") == 0;
    struct zone_row row = frame_as_zone(answer);
    if (!is_frame && !find_zone(answer, budget->zone, &row, why)) {
        return false;
    }
    if (!sees_allocator(budget, &answer->summary, why)) {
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

static struct number shown(const struct budget *budget, double value)
{
    if (budget_is_of_counter(budget)) {
        return number_exact(value);
    }
    return quantity_is_time(budget->quantity) ? number_duration(value) : number_count(value);
}

/* `missing` gets what any of the runs lacks, or NULL. */
static bool measure_runs(const struct budget *budget, const struct diff_run *runs,
                         struct run_values *values, const char **missing, struct failure *why)
{
    *missing = NULL;
    for (size_t i = 0; i < values->count; i++) {
        if (!measure(budget, &runs[i].totals, &values->of[i], why)) {
            return false;
        }
        *missing = *missing ? *missing : missing_for(budget, &runs[i].totals);
    }
    return true;
}

static void explain_breach(const struct budget *budget, const struct estimate *estimate,
                           double limit, struct failure *why)
{
    double change = estimate->now - estimate->base;
    failure_set(why, "%s is %s", statistic_name(budget).text, shown(budget, estimate->now).text);
    if (estimate->base > 0) {
        failure_set(why, "%s (%s%% on the base's %s)", why->text,
                    number_signed(100 * change / estimate->base, 1).text,
                    shown(budget, estimate->base).text);
    }
    failure_set(why, "%s, and the limit is %s", why->text, shown(budget, limit).text);
    if (estimate->base > 0 && estimate->margin >= 0) {
        failure_set(why, "%s; the 95%% interval is %s%% to %s%%%s", why->text,
                    number_signed(100 * (change - estimate->margin) / estimate->base, 1).text,
                    number_signed(100 * (change + estimate->margin) / estimate->base, 1).text,
                    estimate->now - estimate->margin < limit && estimate->margin > 0
                        ? ", so more runs could tell otherwise"
                        : "");
    }
}

/* Where the zone is not there, gate_judge says so. */
bool gate_gather(const struct budget *budget, struct asker asker, const struct query *query,
                 const struct answer *totals, struct best_frames *best, struct arena *arena,
                 struct failure *failure)
{
    struct zone_row row = frame_as_zone(totals);
    struct failure why;
    return !budget->best ||
           (strcasecmp(budget->zone, "(frame)") != 0 &&
            !find_zone(totals, budget->zone, &row, &why)) ||
           best_frames_add(best, asker, query, &totals->summary, &row, budget->quantity, arena,
                           failure);
}

static bool estimate_best(const struct budget *budget, const struct best_sides *best, bool in_turns,
                          struct estimate *estimate, struct failure *why)
{
    bool relative = budget->kind != LIMIT_ABSOLUTE;
    if (best->now.differ || (relative && best->base.differ)) {
        return FAIL(why, "its calls or frames differ from run to run, so no frame can stand in for "
                         "another; leave out 'best'");
    }
    /* The least of more runs is less. */
    if (relative && best->base.runs != best->now.runs) {
        return FAIL(why,
                    "'best' needs as many runs of the base as of now, and there are %zu and %zu",
                    best->base.runs, best->now.runs);
    }
    enum { FEWEST_ROUNDS = 10 };
    bool has_rounds = relative && in_turns && best->now.runs >= FEWEST_ROUNDS &&
                      best->base.count == best->now.count;
    *estimate =
        (struct estimate){.base = relative ? best_frames_total(&best->base) : 0,
                          .now = has_rounds ? best_frames_changed_total(&best->base, &best->now)
                                            : best_frames_total(&best->now),
                          .margin = -1};
    return true;
}

enum budget_result gate_judge(const struct budget *budget, const struct diff_runs *runs,
                              const struct best_sides *best, struct failure *why)
{
    struct run_values now = {.count = runs->now_count};
    struct run_values base = {.count = budget->kind == LIMIT_ABSOLUTE ? 0 : runs->base_count};
    const char *missing_now;
    const char *missing_in_base;
    if (!measure_runs(budget, runs->now, &now, &missing_now, why)) {
        return BUDGET_UNKNOWN;
    }
    if (!measure_runs(budget, runs->base, &base, &missing_in_base, why)) {
        failure_set(why, "in the base, %s", why->text);
        return BUDGET_UNKNOWN;
    }
    /* A part of the base proves nothing either way. */
    if (missing_in_base) {
        failure_set(why, "the base is incomplete: %s", missing_in_base);
        return BUDGET_UNKNOWN;
    }
    if (base.count && quantity_is_time(budget->quantity) && !quantity_is_hier(budget->quantity) &&
        budget->statistic == STATISTIC_TOTAL && quantity_is_summed(budget->quantity) &&
        runs->base->totals.summary.chose_functions != runs->now->totals.summary.chose_functions) {
        failure_set(why, "the sides have other functions on, and those that are off count as their "
                         "callers; give both the same IPROF_FUNCTIONS");
        return BUDGET_UNKNOWN;
    }
    struct estimate estimate = estimate_of_runs(&base, &now, runs->in_turns);
    if (budget->best && !estimate_best(budget, best, runs->in_turns, &estimate, why)) {
        return BUDGET_UNKNOWN;
    }
    double limit =
        estimate.base +
        (budget->kind == LIMIT_PERCENT ? estimate.base * budget->limit / 100 : budget->limit);
    if (!keeps(budget, estimate.now, limit)) {
        explain_breach(budget, &estimate, limit, why);
        return BUDGET_BROKEN;
    }
    double share = share_of_work(budget, runs);
    if (share < 1 && !keeps(budget, estimate.now / share * (1 - 1e-9), limit)) {
        failure_set(why,
                    "it holds only as this side is %s%% shorter than the base; make them as long, "
                    "or use mean, call_mean or a percentile",
                    number_fixed(100 * (1 - share), 1).text);
        return BUDGET_UNKNOWN;
    }
    if (!keeps(budget, estimate.now + doubt_of(budget, runs->now, now.count), limit)) {
        missing_now =
            "slow calls in the seconds that the stretch cuts could break it; move its ends";
    }
    if (missing_now) {
        failure_set(why, "the data is incomplete: %s", missing_now);
    }
    return missing_now ? BUDGET_UNKNOWN : BUDGET_KEPT;
}
