/* Works out every chosen node's figures in the query's scope, and sums them by zone. */
#include "server/model/query/frames.h"
#include "server/model/query/range_sums.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"

#include <math.h>

static void set_sums(const struct choice *choice, uint32_t node, const double sums[NODE_SUMS])
{
    struct sparse_in_scope *sparse = choice_sparse_node(choice, node);
    memcpy(choice->nodes[node].sums, sums, sizeof choice->nodes->sums);
    if (sparse) {
        memcpy(sparse->self, sums + NODE_FIRST_SPARSE, sizeof sparse->self);
    }
}

static void take_totals(const struct choice *choice, const struct node_totals *totals)
{
    for (uint32_t i = 0; i < choice->session->nodes.count; i++) {
        double sums[NODE_SUMS];
        for (size_t k = 0; k < NODE_SUMS; k++) {
            sums[k] = as_real(totals[i].sums[k]);
        }
        set_sums(choice, i, sums);
    }
}

static const struct node_baseline *baseline_of_node(const struct choice *choice, uint32_t node)
{
    static const struct node_baseline NONE;
    const struct baseline *baseline = choice->baseline;
    return baseline && node < baseline->node_count ? &baseline->nodes[node] : &NONE;
}

static void take_run(struct inquiry *inquiry, const struct choice *choice)
{
    struct summary *summary = &inquiry->answer->summary;
    const struct session *session = choice->session;
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        struct node_totals totals = session_node_totals(session, i);
        const struct node_baseline *old = baseline_of_node(choice, i);
        double sums[NODE_SUMS];
        for (size_t k = 0; k < NODE_SUMS; k++) {
            sums[k] = as_real(excess(totals.sums[k], old->sums[k]));
        }
        set_sums(choice, i, sums);
    }
    for (size_t i = 0; i < choice->series.count; i++) {
        const struct series *series = choice->series.items[i];
        struct series_baseline old = baseline_of_series(choice->baseline, series);
        summary->scope_ns += as_real(excess(series->duration_ns, old.duration_ns));
        if (inquiry_counts_frames(inquiry, series)) {
            add_capped(&summary->scope_frames, excess(series->frames, old.frames));
        }
    }
}

static inline void take_average(const struct choice *choice, uint32_t position,
                                const struct decay *decay, struct fading fading, size_t speed)
{
    double sums[NODE_SUMS];
    session_node_averages(choice->session, position, decay, speed, sums);
    for (size_t k = 0; k < NODE_SUMS; k++) {
        sums[k] *= fading.gain;
    }
    if (!choice->baseline) {
        set_sums(choice, position, sums);
        return;
    }
    const struct node_baseline *old = baseline_of_node(choice, position);
    struct node_totals totals = session_node_totals(choice->session, position);
    for (size_t k = 0; k < NODE_SUMS; k++) {
        sums[k] -= old->averages[k].at[speed] * fading.faded * fading.gain;
        /* What has not run since the reset is 0, and not what rounding leaves of it. */
        sums[k] = sums[k] > 0 && totals.sums[k] != old->sums[k] ? sums[k] : 0;
    }
    set_sums(choice, position, sums);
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
    const struct series *only = session->series.count == 1 ? session->series.items[0] : NULL;
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        const struct series *series = only ? only : session_series_of(session, i);
        take_average(choice, i, &series->decay, fadings[series->position], speed);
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
    take_totals(choice, totals);
    return true;
}

static bool take_range(struct inquiry *inquiry, struct choice *choice, uint64_t first,
                       uint64_t last)
{
    struct range_sums spare;
    const struct range_sums *sums = range_sums_take(inquiry, choice, first, last, &spare);
    if (!sums) {
        return false;
    }
    take_totals(choice, sums->nodes);
    choice->range_totals = sums->nodes;
    inquiry->answer->summary.scope_ns += as_real(sums->length_ns);
    inquiry->answer->summary.scope_frames += sums->frames;
    return true;
}

/* Beside a program that marks frames, a helper's figures are of the length of one of those. */
static void fit_to_frame(struct inquiry *inquiry, const struct choice *choice, size_t speed,
                         double own_length_ns)
{
    double frame_ns = series_recent_length_ns(inquiry->leading->axis, speed);
    double scale = own_length_ns > 0 ? frame_ns / own_length_ns : 0;
    for (uint32_t i = 0; i < choice->session->nodes.count; i++) {
        struct sparse_in_scope *sparse = choice_sparse_node(choice, i);
        for (size_t k = 0; k < NODE_FIRST_SPARSE; k++) {
            choice->nodes[i].sums[k] *= scale;
        }
        for (size_t k = 0; sparse && k < SPARSE_MEASURES; k++) {
            sparse->self[k] *= scale;
        }
    }
}

static bool take_recent(struct inquiry *inquiry, const struct choice *choice)
{
    struct summary *summary = &inquiry->answer->summary;
    uint32_t smoothing = inquiry->query->smoothing;
    summary->scope_frames = 1;
    /* Or the last figures of one that has ended would never fade. */
    if (session_state(choice->session) != SESSION_LIVE &&
        session_state(inquiry->leading->session) == SESSION_LIVE) {
        return true;
    }
    double before_ns = summary->scope_ns;
    bool taken =
        smoothing ? take_smoothed(inquiry, choice, smoothing - 1) : take_latest(inquiry, choice);
    if (taken && inquiry_is_helper(inquiry, choice)) {
        fit_to_frame(inquiry, choice, excess(smoothing, 1), summary->scope_ns - before_ns);
        summary->scope_ns = before_ns;
    }
    return taken;
}

static bool take_nodes(struct inquiry *inquiry, struct choice *choice)
{
    const struct query *query = inquiry->query;
    if (query->scope == SCOPE_SMOOTHED) {
        return take_recent(inquiry, choice);
    }
    if (choice->stretch) {
        bool added = stretch_add_up(inquiry, choice);
        if (added) {
            take_totals(choice, choice->range_totals);
        }
        return added;
    }
    if (query->scope != SCOPE_RUN) {
        return take_range(inquiry, choice, inquiry->first, inquiry->last);
    }
    if (!choice->reused) {
        take_run(inquiry, choice);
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
        const struct channel_zone *channel_zone = &session->channel_zones.items[node->channel_zone];
        struct node_in_scope *figures = &choice->nodes[i];
        figures->hier_ns += figures->sums[NODE_SELF];
        double activity = figures->hier_ns + figures->sums[NODE_CALLS];
        struct sparse_in_scope *sparse = choice_sparse_node(choice, i);
        for (size_t k = 0; sparse && k < SPARSE_MEASURES; k++) {
            sparse->hier[k] += sparse->self[k];
            activity += sparse->hier[k];
        }
        uint32_t flags = session->zones.items[channel_zone->zone].definition.flags;
        activity +=
            (flags & ZONE_TASK) &&
            inquiry_has_open_task(inquiry, flags, as_real(choice_totals(choice, i).longest_ns));
        if (!choice->channels[channel_zone->channel] || activity == 0) {
            *figures = (struct node_in_scope){0};
            if (sparse) {
                *sparse = (struct sparse_in_scope){0};
            }
            continue;
        }
        if (node->parent != NOWHERE) {
            choice->nodes[node->parent].hier_ns += figures->hier_ns;
            struct sparse_in_scope *caller = choice_sparse_node(choice, node->parent);
            for (size_t k = 0; sparse && caller && k < SPARSE_MEASURES; k++) {
                caller->hier[k] += sparse->hier[k];
            }
        }
        struct entry *entry = &inquiry->entries.items[choice->entry_of_zone[channel_zone->zone]];
        choice_add_node(choice, i, node->outermost, entry->figures, &entry->lacking);
        uint64_t deepest = choice_totals(choice, i).deepest;
        if (deepest > entry->deepest) {
            entry->deepest = (uint32_t)lesser(deepest, UINT32_MAX);
        }
    }
}

/* Whose callees those under (overflow) were is not known: any zone of that channel may lack some.
 */
static bool mark_lower_bounds(struct inquiry *inquiry, const struct choice *choice)
{
    const struct session *session = choice->session;
    bool *overflows = inquiry_scratch(inquiry, session->channels.count, sizeof *overflows);
    bool all_do = choice->nodes[0].hier_ns > 0;
    bool any_does = all_do;
    for (uint32_t i = 1; overflows && i < session->nodes.count; i++) {
        if (session->nodes.items[i].depth == 1 &&
            choice->nodes[i].hier_ns > choice->nodes[i].sums[NODE_SELF] &&
            inquiry->entries.items[choice_entry(choice, i)].kind == ZONE_OVERFLOW) {
            any_does = overflows[session_channel_zone_of(session, i)->channel] = true;
        }
    }
    for (uint32_t i = 1; overflows && any_does && i < session->nodes.count; i++) {
        struct entry *entry = &inquiry->entries.items[choice_entry(choice, i)];
        if ((all_do || overflows[session_channel_zone_of(session, i)->channel]) &&
            choice->nodes[i].hier_ns > 0 && entry->kind <= ZONE_FUNCTION) {
            entry->flags |= ZONE_HIER_IS_LOWER_BOUND;
        }
    }
    return overflows != NULL;
}

static bool list_known_measures(struct inquiry *inquiry, struct choice *choice)
{
    const struct session *session = choice->session;
    choice->known = inquiry_scratch(inquiry, session->channels.count, sizeof *choice->known);
    for (uint32_t i = 0; choice->known && i < session->channels.count; i++) {
        choice->known[i] = measures_known(session->channels.items[i].definition.measured);
        inquiry->answer->summary.measured |=
            choice->channels[i] ? choice->known[i] & ~SAMPLE_MEASURES : 0;
    }
    return choice->known != NULL;
}

bool inquiry_figures(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        struct choice *choice = &inquiry->choices.items[i];
        choice->nodes =
            inquiry_scratch(inquiry, choice->session->nodes.count, sizeof *choice->nodes);
        choice->sparse_nodes = inquiry_scratch(inquiry, choice->session->sparse_nodes.count,
                                               sizeof *choice->sparse_nodes);
        if (!choice->nodes || !choice->sparse_nodes || !list_known_measures(inquiry, choice) ||
            !take_nodes(inquiry, choice)) {
            return false;
        }
        sum_by_zone(inquiry, choice);
        if (!mark_lower_bounds(inquiry, choice)) {
            return false;
        }
    }
    double *outside = inquiry->entries.items[OUTSIDE_ENTRY].figures;
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
        outside[HIER_QUANTITY_OF(measure)] = outside[QUANTITY_OF(measure)];
    }
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        struct entry *entry = &inquiry->entries.items[i];
        struct figures whole = inquiry_figures_of(inquiry, entry->figures, entry->lacking);
        memcpy(entry->figures, whole.of, sizeof entry->figures);
    }
    return true;
}
