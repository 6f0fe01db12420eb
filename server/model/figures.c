/* Works out every chosen node's figures in the query's scope, and sums them by zone. */
#include "server/model/frames.h"

#include <math.h>

static void add_totals(struct node_figures *figures, const struct node_totals *totals)
{
    for (size_t i = 0; i < NODE_SUMS; i++) {
        figures->sums[i] += as_real(totals->sums[i]);
    }
}

static void add_extremes(struct node_figures *figures, const struct node_totals *totals)
{
    double longest_ns = as_real(totals->longest_ns);
    uint32_t deepest = (uint32_t)lesser(totals->deepest, UINT32_MAX);
    figures->longest_ns = longest_ns > figures->longest_ns ? longest_ns : figures->longest_ns;
    figures->deepest = deepest > figures->deepest ? deepest : figures->deepest;
}

static const struct node_baseline *baseline_of_node(const struct choice *choice, uint32_t node)
{
    static const struct node_baseline NONE;
    const struct baseline *baseline = choice->baseline;
    return baseline && node < baseline->node_count ? &baseline->nodes[node] : &NONE;
}

static void take_run(struct summary *summary, const struct choice *choice)
{
    const struct session *session = choice->session;
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        const struct node_totals *totals = &session->nodes.items[i].totals;
        const struct node_baseline *old = baseline_of_node(choice, i);
        for (size_t k = 0; k < NODE_SUMS; k++) {
            choice->nodes[i].sums[k] = as_real(excess(totals->sums[k], old->sums[k]));
        }
        add_extremes(&choice->nodes[i], totals);
    }
    for (size_t i = 0; i < choice->series.count; i++) {
        const struct series *series = choice->series.items[i];
        struct series_baseline old = baseline_of_series(choice->baseline, series);
        summary->scope_ns += as_real(excess(series->duration_ns, old.duration_ns));
        add_capped(&summary->scope_frames, excess(series->frames, old.frames));
    }
}

static bool take_smoothed(struct inquiry *inquiry, const struct choice *choice, size_t speed)
{
    const struct session *session = choice->session;
    /* By the series' position. One that is not chosen has no gain. */
    struct fading *fadings = inquiry_scratch(inquiry, session->series.count, sizeof *fadings);
    if (!fadings) {
        return false;
    }
    for (size_t i = 0; i < choice->series.count; i++) {
        const struct series *series = choice->series.items[i];
        struct fading fading = baseline_fading(choice->baseline, series, speed);
        double old_ns = baseline_of_series(choice->baseline, series).length_ns.at[speed];
        inquiry->answer->summary.scope_ns +=
            fmax(0, series_recent_length_ns(series, speed) - old_ns * fading.faded) * fading.gain;
        fadings[series->position] = fading;
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        const struct call_node *node = &session->nodes.items[i];
        const struct series *series = session_series_of(session, i);
        const struct node_baseline *old = baseline_of_node(choice, i);
        struct fading fading = fadings[series->position];
        double scale = decay_scale(&series->decay, node->epoch, speed);
        for (size_t k = 0; k < NODE_SUMS; k++) {
            double average =
                node->smoothed[k].at[speed] * scale - old->averages[k].at[speed] * fading.faded;
            /* What has not run since a reset is 0, and not what rounding leaves of it. */
            bool ran = average > 0 && (!choice->baseline || node->totals.sums[k] != old->sums[k]);
            choice->nodes[i].sums[k] = ran ? average * fading.gain : 0;
        }
        add_extremes(&choice->nodes[i], &node->totals);
    }
    return true;
}

static bool take_latest(struct inquiry *inquiry, const struct choice *choice)
{
    const struct session *session = choice->session;
    struct node_totals *totals = inquiry_scratch(inquiry, session->nodes.count, sizeof *totals);
    if (!totals) {
        return false;
    }
    for (size_t i = 0; i < choice->series.count; i++) {
        const struct series *series = choice->series.items[i];
        const struct kept_frame *latest = series->latest;
        if (!latest || latest->number < baseline_of_series(choice->baseline, series).received_end) {
            continue;
        }
        inquiry->answer->summary.scope_ns += as_real(latest->length_ns);
        /* The latest frame never has its GPU times yet, so the latest that came stand in. */
        const struct kept_frame *amended = series_frame_from(series, series->late_number);
        bool borrows = series->late_sequence && amended && amended->number < latest->number &&
                       latest->number - amended->number <= RECENT_FRAMES;
        if (!frames_sum_nodes(inquiry, session, latest, false, totals) ||
            (borrows && !frames_sum_nodes(inquiry, session, amended, true, totals))) {
            return false;
        }
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        add_totals(&choice->nodes[i], &totals[i]);
        add_extremes(&choice->nodes[i], &session->nodes.items[i].totals);
    }
    return true;
}

static bool take_range(struct inquiry *inquiry, const struct choice *choice, uint64_t first,
                       uint64_t last)
{
    struct range_sums spare;
    const struct range_sums *sums = range_sums_take(inquiry, choice, first, last, &spare);
    if (!sums) {
        return false;
    }
    for (uint32_t i = 0; i < sums->node_count; i++) {
        add_totals(&choice->nodes[i], &sums->nodes[i]);
        add_extremes(&choice->nodes[i], &sums->nodes[i]);
    }
    inquiry->answer->summary.scope_ns += as_real(sums->length_ns);
    inquiry->answer->summary.scope_frames += sums->frames;
    return true;
}

static bool take_nodes(struct inquiry *inquiry, const struct choice *choice)
{
    const struct query *query = inquiry->query;
    if (query->scope == SCOPE_SMOOTHED) {
        inquiry->answer->summary.scope_frames = 1;
        return query->smoothing ? take_smoothed(inquiry, choice, query->smoothing - 1)
                                : take_latest(inquiry, choice);
    }
    if (query->scope != SCOPE_RUN) {
        return take_range(inquiry, choice, inquiry->first, inquiry->last);
    }
    if (!choice->reused) {
        take_run(&inquiry->answer->summary, choice);
        return true;
    }
    const struct series *series = choice->axis;
    uint32_t position = frames_first_shown(choice, series);
    return position == series->history_count ||
           take_range(inquiry, choice, series_frame_at(series, position)->number, MAX_FRAME_NUMBER);
}

/* Callees stand after their callers, so one pass from the end gives every hier time. */
static void sum_by_zone(struct inquiry *inquiry, const struct choice *choice)
{
    const struct session *session = choice->session;
    for (uint32_t i = session->nodes.count; i--;) {
        const struct call_node *node = &session->nodes.items[i];
        const struct site *site = &session->sites.items[node->site];
        struct node_figures *figures = &choice->nodes[i];
        figures->hier_ns += figures->sums[NODE_SELF];
        if (!choice->channels[site->channel] ||
            (figures->hier_ns == 0 && figures->sums[NODE_CALLS] == 0)) {
            *figures = (struct node_figures){0};
            continue;
        }
        if (node->parent != NOWHERE) {
            choice->nodes[node->parent].hier_ns += figures->hier_ns;
        }
        struct entry *entry = &inquiry->entries.items[choice->entry_of_zone[site->zone]];
        entry->figures[QUANTITY_SELF] += figures->sums[NODE_SELF];
        entry->figures[QUANTITY_HIER] += node->outermost ? figures->hier_ns : 0;
        entry->figures[QUANTITY_CALLS] += figures->sums[NODE_CALLS];
        entry->longest_ns =
            figures->longest_ns > entry->longest_ns ? figures->longest_ns : entry->longest_ns;
        entry->deepest = figures->deepest > entry->deepest ? figures->deepest : entry->deepest;
    }
}

bool inquiry_figures(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        struct choice *choice = &inquiry->choices.items[i];
        choice->nodes =
            inquiry_scratch(inquiry, choice->session->nodes.count, sizeof *choice->nodes);
        if (!choice->nodes || !take_nodes(inquiry, choice)) {
            return false;
        }
        sum_by_zone(inquiry, choice);
    }
    double *outside = inquiry->entries.items[OUTSIDE_ENTRY].figures;
    outside[QUANTITY_HIER] = outside[QUANTITY_SELF];
    return true;
}
