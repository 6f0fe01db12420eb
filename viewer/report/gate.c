#include "viewer/report/gate.h"

#include "server/export/number.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* Of further measures, the frame has what all threads had, in their zones and outside them. */
static void add_further(struct figures *sum, const struct zone_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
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
    similar = strcasecmp(name, "frame") == 0 ? "(frame)" : similar;
    return similar ? FAIL(why, "the zone '%.150s' never ran; did you mean '%.150s'?", name, similar)
                   : FAIL(why, "the zone '%.150s' never ran", name);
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

/* The count of frames is among the totals. */
static const char *missing_for(const struct budget *budget, const struct answer *answer)
{
    return summary_missing(&answer->summary,
                           is_of_frames(budget) && budget->quantity != QUANTITY_CALLS);
}

static bool measure(const struct budget *budget, const struct answer *answer, double *value,
                    struct failure *why)
{
    bool is_frame = strcasecmp(budget->zone, "(frame)") == 0;
    struct zone_row row = frame_as_zone(answer);
    if (!is_frame && !find_zone(answer, budget->zone, &row, why)) {
        return false;
    }
    if (!figures_have(&row.figures, budget->quantity)) {
        return FAIL(why, "%s was not measured %s",
                    MEASURES[quantity_measure(budget->quantity)].name,
                    answer->summary.measured & MEASURE_BIT(quantity_measure(budget->quantity))
                        ? "on all of its channels; pick one with --channel"
                        : "in this run");
    }
    bool needs_frames = is_of_frames(budget);
    if (needs_frames && answer->summary.automatic_frames) {
        return FAIL(why, "the program marks no frames, so there is no %s per frame; use total",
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
    return quantity_is_time(budget->quantity) ? number_duration(value) : number_count(value);
}

enum verdict gate_judge(const struct budget *budget, const struct answer *now,
                        const struct answer *base, struct failure *why)
{
    double value, base_value = 0;
    if (!measure(budget, now, &value, why)) {
        return VERDICT_UNKNOWN;
    }
    if (budget->kind != LIMIT_ABSOLUTE && !measure(budget, base, &base_value, why)) {
        failure_set(why, "in the base, %s", why->text);
        return VERDICT_UNKNOWN;
    }
    /* A part of the base proves nothing either way. */
    const char *missing = budget->kind == LIMIT_ABSOLUTE ? NULL : missing_for(budget, base);
    if (missing) {
        failure_set(why, "the base is incomplete: %s", missing);
        return VERDICT_UNKNOWN;
    }
    double limit = base_value + (budget->kind == LIMIT_PERCENT ? base_value * budget->limit / 100
                                                               : budget->limit);
    if (value < limit || (budget->inclusive && value == limit)) {
        missing = missing_for(budget, now);
        if (missing) {
            failure_set(why, "the data is incomplete: %s", missing);
        }
        return missing ? VERDICT_UNKNOWN : VERDICT_KEPT;
    }
    failure_set(why, "%s is %s", statistic_name(budget).text, shown(budget, value).text);
    if (base_value > 0) {
        failure_set(why, "%s (%s%% on the base's %s)", why->text,
                    number_signed(100 * (value - base_value) / base_value, 1).text,
                    shown(budget, base_value).text);
    }
    failure_set(why, "%s, and the limit is %s", why->text, shown(budget, limit).text);
    return VERDICT_BROKEN;
}
