#include "viewer/report/gate.h"

#include "server/export/number.h"
#include "viewer/report/budget_value.h"

#include <math.h>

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
            bool has_calls = of_calls && budget_row(budget, &runs[i].totals, &row, &why);
            sum += has_calls ? row.figures.calls : (double)summary->frames;
        }
    }
    return sum / (double)count;
}

/*
 * This side's work over the base's: 1 unless both the frames and the zone's calls clearly went the
 * same way. The same calls in fewer frames may be the same work, done sooner.
 */
static double ratio_of_work(const struct budget *budget, const struct diff_runs *runs)
{
    if (budget->kind == LIMIT_ABSOLUTE || budget->statistic != STATISTIC_TOTAL ||
        !quantity_is_summed(budget->quantity) || budget->quantity == QUANTITY_CALLS ||
        MEASURES[quantity_measure(budget->quantity)].rule == BY_RISE) {
        return 1;
    }
    double ratios[2];
    for (int of_calls = 0; of_calls < 2; of_calls++) {
        double now = mean_work(budget, runs->now, runs->now_count, of_calls);
        double base = mean_work(budget, runs->base, runs->base_count, of_calls);
        ratios[of_calls] = now > 0 && base > 0 ? now / base : 1;
    }
    double ratio =
        ratios[0] < 1 ? fmin(1, fmax(ratios[0], ratios[1])) : fmax(1, fmin(ratios[0], ratios[1]));
    return fabs(ratio - 1) > 0.01 ? ratio : 1;
}

static double limit_of(const struct budget *budget, double base)
{
    return base + (budget->kind == LIMIT_PERCENT ? base * budget->limit / 100 : budget->limit);
}

static bool keeps(const struct budget *budget, double value, double limit)
{
    /* A share more than nothing is nothing, and yet nothing has not grown. */
    bool stays_zero = budget->kind == LIMIT_PERCENT && budget->limit > 0 && limit == 0;
    return (budget->is_floor ? value > limit : value < limit) ||
           ((budget->inclusive || (stays_zero && !budget->is_floor)) && value == limit);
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
        if (!budget_value(budget, &runs[i].totals, &values->of[i], why)) {
            return false;
        }
        *missing = *missing ? *missing : budget_missing(budget, &runs[i].totals);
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
    struct zone_row row;
    struct failure why;
    return !budget->best || !budget_row(budget, totals, &row, &why) ||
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

/* The best of each frame cannot see work that moves, such as a collection of garbage. */
static bool breaks_surely(const struct budget *budget, const struct estimate *totals)
{
    return totals->margin >= 0 &&
           !keeps(budget, totals->now - 2 * totals->margin, limit_of(budget, totals->base));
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
        runs->base->totals.summary.function_choice != runs->now->totals.summary.function_choice) {
        failure_set(why, "the sides have other functions on, and those that are off count as their "
                         "callers; give both the same IPROF_FUNCTIONS");
        return BUDGET_UNKNOWN;
    }
    struct estimate estimate = estimate_of_runs(&base, &now, runs->in_turns);
    struct estimate of_totals = estimate;
    if (budget->best && !estimate_best(budget, best, runs->in_turns, &estimate, why)) {
        if (missing_now) {
            failure_set(why, "the data is incomplete: %s", missing_now);
        }
        return BUDGET_UNKNOWN;
    }
    double limit = limit_of(budget, estimate.base);
    double ratio = ratio_of_work(budget, runs);
    bool holds = keeps(budget, estimate.now, limit);
    bool holds_if_as_long =
        ratio == 1 ? holds : keeps(budget, estimate.now / ratio * (1 - 1e-9), limit);
    /* A whole run that needs more frames may be just what has got worse. */
    if (holds ? !holds_if_as_long : holds_if_as_long && runs->now->totals.summary.stretch.to_ns) {
        failure_set(why,
                    "it %s only as this side is %s%% %s than the base; make them as long, "
                    "or use mean, call_mean or a percentile",
                    holds ? "holds" : "breaks", number_fixed(100 * fabs(1 - ratio), 1).text,
                    holds ? "shorter" : "longer");
        return BUDGET_UNKNOWN;
    }
    if (!holds) {
        explain_breach(budget, &estimate, limit, why);
        return BUDGET_BROKEN;
    }
    if (budget->best && base.count && runs->in_turns && breaks_surely(budget, &of_totals)) {
        struct budget plain = *budget;
        plain.best = false;
        explain_breach(&plain, &of_totals, limit_of(budget, of_totals.base), why);
        failure_set(why, "the extra time is in other frames in each run, and over whole runs %s",
                    why->text);
        return BUDGET_BROKEN;
    }
    double doubt = 0;
    for (size_t i = 0; i < now.count; i++) {
        doubt = fmax(doubt, budget_doubt(budget, &runs->now[i].totals));
    }
    if (!keeps(budget, estimate.now + doubt, limit)) {
        missing_now =
            "slow calls in the seconds that the stretch cuts could break it; move its ends";
    }
    if (missing_now) {
        failure_set(why, "the data is incomplete: %s", missing_now);
    }
    return missing_now ? BUDGET_UNKNOWN : BUDGET_KEPT;
}
