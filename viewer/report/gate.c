#include "viewer/report/gate.h"

#include "server/export/number.h"

#include <string.h>
#include <strings.h>

/* The frame, as a zone that is called once a frame and fills the run. */
static struct zone_row frame_as_zone(const struct summary *summary)
{
    return (struct zone_row){
        .figures = {.of = {summary->duration_ns, summary->duration_ns, (double)summary->frames}},
        .call_mean_ns = summary->frame_ns.mean,
        .call_max_ns = summary->frame_ns.max,
        .per_frame_ns = summary->frame_ns,
    };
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

static double statistic_of(const struct zone_row *row, enum statistic statistic)
{
    const double values[STATISTIC_COUNT] = {
        [STATISTIC_MEAN] = row->per_frame_ns.mean, [STATISTIC_P50] = row->per_frame_ns.p50,
        [STATISTIC_P95] = row->per_frame_ns.p95,   [STATISTIC_P99] = row->per_frame_ns.p99,
        [STATISTIC_MAX] = row->per_frame_ns.max,   [STATISTIC_TOTAL] = row->figures.hier_ns,
        [STATISTIC_SELF] = row->figures.self_ns,   [STATISTIC_CALLS] = row->figures.calls,
        [STATISTIC_CALL_MEAN] = row->call_mean_ns, [STATISTIC_CALL_MAX] = row->call_max_ns,
    };
    return values[statistic];
}

static bool is_of_frames(const struct budget *budget)
{
    return budget->statistic <= STATISTIC_MAX ||
           (strcasecmp(budget->zone, "(frame)") == 0 && budget->statistic > STATISTIC_SELF);
}

/* The count of frames is among the totals. */
static const char *missing_for(const struct budget *budget, const struct answer *answer)
{
    return summary_missing(&answer->summary,
                           is_of_frames(budget) && budget->statistic != STATISTIC_CALLS);
}

static bool measure(const struct budget *budget, const struct answer *answer, double *value,
                    struct failure *why)
{
    bool is_frame = strcasecmp(budget->zone, "(frame)") == 0;
    struct zone_row row = frame_as_zone(&answer->summary);
    if (!is_frame && !find_zone(answer, budget->zone, &row, why)) {
        return false;
    }
    enum statistic statistic = budget->statistic;
    bool needs_frames = is_of_frames(budget);
    if (needs_frames && answer->summary.automatic_frames) {
        return FAIL(why, "the program marks no frames, so there is no %s per frame; use total",
                    statistic_name(statistic));
    }
    if (needs_frames && row.per_frame_ns.count == 0) {
        return FAIL(why, "it ran in no whole frame after start-up, so it has no %s; use total",
                    statistic_name(statistic));
    }
    *value = statistic_of(&row, statistic);
    return true;
}

static struct number shown(const struct budget *budget, double value)
{
    return budget->statistic == STATISTIC_CALLS ? number_count(value) : number_duration(value);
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
    failure_set(why, "%s is %s", statistic_name(budget->statistic), shown(budget, value).text);
    if (base_value > 0) {
        failure_set(why, "%s (%s%% on the base's %s)", why->text,
                    number_signed(100 * (value - base_value) / base_value, 1).text,
                    shown(budget, base_value).text);
    }
    failure_set(why, "%s, and the limit is %s", why->text, shown(budget, limit).text);
    return VERDICT_BROKEN;
}
