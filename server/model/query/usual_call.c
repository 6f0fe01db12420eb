#include "server/model/query/usual_call.h"

#include "server/model/query/culprit.h"
#include "server/model/query/locks.h"

#include <math.h>

enum { FEWEST_CALLS = 3 }; /* that have a usual */

struct usual_length {
    bool is_known;
    double ns;               /* the median; -1 where there is none */
    double hier_ns, wait_ns; /* of the run */
    double idle_beside_ns;   /* between its calls: in its caller's wait zones, or in no zone */
};

/* The measures that a slow call has of the zones inside it. */
static const enum measure INSIDE[] = {MEASURE_SELF,      MEASURE_CALLS,  MEASURE_BLOCKED,
                                      MEASURE_PREEMPTED, MEASURE_FAULTS, MEASURE_LOCK_WAIT};
enum { INSIDE_SELF, INSIDE_CALLS, INSIDE_COUNT = sizeof INSIDE / sizeof *INSIDE };

struct inside_sum {
    double of[INSIDE_COUNT];
};

static size_t most_nodes(const struct inquiry *inquiry)
{
    uint64_t most = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        raise_to(&most, inquiry->choices.items[i].session->nodes.count);
    }
    return most;
}

bool usual_calls_open(struct inquiry *inquiry, struct usual_calls *usual)
{
    *usual = (struct usual_calls){
        .inquiry = inquiry,
        .of_entry = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *usual->of_entry),
        .summed_entry = NOWHERE,
        .inside = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *usual->inside),
        .is_inside = inquiry_scratch(inquiry, most_nodes(inquiry), sizeof(bool))};
    return length_sources_open(inquiry, &usual->sources);
}

static double median_ns(struct usual_calls *usual, uint32_t entry)
{
    struct usual_length *length = &usual->of_entry[entry];
    if (!length->is_known) {
        const struct histogram *all = length_sources_add_up(usual->inquiry, &usual->sources, entry);
        length->is_known = true;
        length->ns =
            all->count < FEWEST_CALLS
                ? -1
                : histogram_bin_middle(histogram_bin_at_rank(all, ceil(as_real(all->count) / 2)));
    }
    return length->ns;
}

bool usual_call_is_known(struct usual_calls *usual, uint32_t entry)
{
    return median_ns(usual, entry) >= 0;
}

/* Callees stand after their callers, so one pass from the end does it. */
static void sum_waits(struct usual_calls *usual)
{
    struct inquiry *inquiry = usual->inquiry;
    size_t count = most_nodes(inquiry);
    struct {
        double hier_ns, wait_ns, idle_ns;
    } *below = inquiry_scratch(inquiry, count, sizeof *below);
    usual->knows_waits = true;
    for (size_t i = 0; below && i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        memset(below, 0, choice->session->nodes.count * sizeof *below);
        for (uint32_t at = choice->session->nodes.count; at--;) {
            const struct call_node *node = &choice->session->nodes.items[at];
            uint32_t entry = choice_entry(choice, at);
            double self_ns = as_real(node->totals.sums[NODE_SELF]);
            below[at].hier_ns += self_ns;
            double wait_ns = inquiry->entries.items[entry].flags & ZONE_WAIT ? self_ns : 0;
            below[at].wait_ns += wait_ns;
            below[at].idle_ns += node->depth == 0 ? self_ns : 0;
            if (node->parent != NOWHERE) {
                below[node->parent].idle_ns += wait_ns;
                below[node->parent].hier_ns += below[at].hier_ns;
                below[node->parent].wait_ns += below[at].wait_ns;
            }
            usual->of_entry[entry].hier_ns += node->outermost ? below[at].hier_ns : 0;
            usual->of_entry[entry].wait_ns += node->outermost ? below[at].wait_ns : 0;
        }
        for (uint32_t at = 0; at < choice->session->nodes.count; at++) {
            const struct call_node *node = &choice->session->nodes.items[at];
            usual->of_entry[choice_entry(choice, at)].idle_beside_ns +=
                node->outermost && node->parent != NOWHERE ? below[node->parent].idle_ns : 0;
        }
    }
}

double usual_call_excess_ns(struct usual_calls *usual, uint32_t entry, const struct kept_call *call)
{
    double usual_ns = median_ns(usual, entry);
    if (usual_ns < 0) {
        return as_real(excess(call->length_ns, call->wait_ns));
    }
    if (call->wait_ns && !usual->knows_waits) {
        sum_waits(usual);
    }
    /*
     * An event loop's turn is long whenever it is idle. This call's own wait does not make it one,
     * and a zone whose thread idles between its calls is a request that waits for its data.
     */
    const struct usual_length *length = &usual->of_entry[entry];
    double other_wait_ns = length->wait_ns - as_real(call->wait_ns);
    double other_ns = length->hier_ns - as_real(call->length_ns);
    if (call->wait_ns && other_wait_ns > other_ns / 2 && other_ns > 0 &&
        length->idle_beside_ns < other_ns / 10) {
        return as_real(excess(call->length_ns, call->wait_ns)) -
               usual_ns * fmax(0, 1 - other_wait_ns / other_ns);
    }
    return as_real(call->length_ns) - usual_ns;
}

static void sum_inside(struct usual_calls *usual, const struct choice *choice, uint32_t entry)
{
    const struct session *session = choice->session;
    for (uint32_t at = 0; at < session->nodes.count; at++) {
        const struct call_node *node = &session->nodes.items[at];
        bool is_below = node->parent != NOWHERE && usual->is_inside[node->parent];
        usual->is_inside[at] = is_below || choice_entry(choice, at) == entry;
        if (!usual->is_inside[at]) {
            continue;
        }
        struct node_totals totals = session_node_totals(session, at);
        double *sums = usual->inside[choice_entry(choice, at)].of;
        for (size_t i = 0; i < INSIDE_COUNT; i++) {
            sums[i] +=
                as_real(totals.sums[INSIDE[i] == MEASURE_SELF ? NODE_SELF
                                    : INSIDE[i] == MEASURE_CALLS
                                        ? NODE_CALLS
                                        : NODE_FIRST_SPARSE + INSIDE[i] - FIRST_SPARSE_MEASURE]);
        }
        usual->hier_ns += as_real(totals.sums[NODE_SELF]);
        usual->calls +=
            is_below ? 0
                     : as_real(excess(totals.sums[NODE_CALLS], totals.sums[NODE_RECURSIVE_CALLS]));
    }
}

static void take_out(struct usual_calls *usual, const struct choice *choice,
                     const struct slow_call *call)
{
    for (size_t at = 0; at < call->zones.count; at++) {
        const struct inner_zone *inner = &call->zones.items[at];
        const uint64_t values[INSIDE_COUNT] = {inner->self_ns,    inner->calls,
                                               inner->blocked_ns, inner->preempted_ns,
                                               inner->faults,     inner->lock_wait_ns};
        uint32_t entry = choice->entry_of_zone[session_zone(choice->session, inner->zone)];
        for (size_t i = 0; i < INSIDE_COUNT; i++) {
            usual->inside[entry].of[i] -= as_real(values[i]);
        }
    }
    usual->calls--;
}

static bool take_out_outliers(struct usual_calls *usual, const struct choice *choice,
                              uint32_t entry)
{
    const struct session *session = choice->session;
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        const struct slow_zone *slow = &session->slow.zones.items[i];
        for (uint32_t k = 0; choice->entry_of_zone[slow->zone] == entry && k < slow->calls.count &&
                             as_real(slow->calls.items[k].length_ns) > usual->outlier_ns;
             k++) {
            struct slow_call call;
            if (!slow_call_decode(slow->calls.items[k].message, &call,
                                  &usual->inquiry->model->decoding, NULL)) {
                return false;
            }
            take_out(usual, choice, &call);
        }
    }
    return true;
}

static bool is_regular(const struct usual_calls *usual, uint32_t inner)
{
    return usual->calls >= 1 && usual->inside[inner].of[INSIDE_CALLS] >= usual->calls / 2;
}

/* One call that took as long as a thousand, as at start-up, would make its culprit look usual. */
static bool sum_usual_calls(struct usual_calls *usual, uint32_t entry)
{
    const struct inquiry *inquiry = usual->inquiry;
    memset(usual->inside, 0, inquiry->entries.count * sizeof *usual->inside);
    usual->calls = usual->hier_ns = 0;
    usual->summed_entry = entry;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        sum_inside(usual, &inquiry->choices.items[i], entry);
    }
    /* A shorter one hardly moves the mean, and at most a hundred can be longer. */
    usual->outlier_ns = fmax(1.1 * median_ns(usual, entry), usual->hier_ns / 100);
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < inquiry->choices.count; i++) {
        is_whole = take_out_outliers(usual, &inquiry->choices.items[i], entry);
    }
    usual->regular_ns = 0;
    for (uint32_t inner = 0; inner < inquiry->entries.count; inner++) {
        usual->regular_ns += is_regular(usual, inner)
                                 ? fmax(0, usual->inside[inner].of[INSIDE_SELF]) / usual->calls
                                 : 0;
    }
    return is_whole;
}

/*
 * Of a zone that most calls have, the mean, scaled down to the median call. Any other is usual only
 * in the time that those leave, as one handler of several is. `room_ns` is what remains of that.
 */
static struct figures usual_inside(const struct usual_calls *usual, uint32_t inner,
                                   double median_ns, const struct figures *now, double *room_ns)
{
    struct figures figures = {.measured = now->measured};
    const double *sums = usual->inside[inner].of;
    double share = 1 / fmax(1, usual->calls);
    double scale = fmin(1, median_ns / fmax(1, usual->regular_ns));
    if (median_ns <= 0 || sums[INSIDE_CALLS] < 1) {
        return figures;
    }
    if (!is_regular(usual, inner)) {
        share = now->calls / sums[INSIDE_CALLS];
        if (*room_ns < share * sums[INSIDE_SELF] / 2) {
            return figures;
        }
        scale = fmin(1, *room_ns / fmax(1, share * sums[INSIDE_SELF]));
        *room_ns -= scale * share * sums[INSIDE_SELF];
    }
    for (size_t i = 0; i < INSIDE_COUNT; i++) {
        figures.of[QUANTITY_OF(INSIDE[i])] =
            fmax(0, sums[i]) * share * (MEASURES[INSIDE[i]].unit == IN_NS ? scale : 1);
    }
    return figures;
}

/* The task that the client had for its usual one can have been an early, slow one. */
static struct figures usual_in_task(const struct zone_of_task *zone,
                                    const struct slow_call_row *row)
{
    struct figures figures = zone->usual;
    double scale = fmin(1, row->verdict.usual_ns / fmax(1, zone->usual_length_ns));
    for (size_t i = 0; i < INSIDE_COUNT; i++) {
        figures.of[QUANTITY_OF(INSIDE[i])] *= MEASURES[INSIDE[i]].unit == IN_NS ? scale : 1;
    }
    return figures;
}

static void add_leader(struct finding *finding, struct suspect suspect)
{
    for (size_t i = 0; i < NAMED_SUSPECTS && suspect.excess_ns > 0; i++) {
        if (!finding->leaders[i].place || suspect.excess_ns > finding->leaders[i].excess_ns) {
            struct suspect displaced = finding->leaders[i];
            finding->leaders[i] = suspect;
            suspect = displaced;
        }
    }
}

/* A call does not say which lock it waited for. One long wait narrows down the run's sums. */
static const struct lock_row *find_lock(struct inquiry *inquiry, const struct choice *choice,
                                        const struct slow_call *call, const struct suspect *culprit)
{
    double wait_ns = culprit->figures->now.of[QUANTITY_OF(MEASURE_LOCK_WAIT)];
    bool is_one_wait = false;
    for (size_t i = 0; i < call->stalls.count; i++) {
        is_one_wait |= as_real(call->stalls.items[i].length_ns) > 0.75 * wait_ns;
    }
    return locks_only_awaited(inquiry, choice, culprit->entry, is_one_wait ? wait_ns / 2 : 0);
}

static double longest_span_ns(const struct choice *choice, const struct slow_call *call,
                              uint32_t entry)
{
    const struct span *longest = NULL;
    for (size_t i = 0; i < call->spans.count; i++) {
        const struct span *span = &call->spans.items[i];
        bool counts = choice->entry_of_zone[session_zone(choice->session, span->zone)] == entry;
        longest = counts && (!longest || span->length_ns > longest->length_ns) ? span : longest;
    }
    return culprit_longest_call_ns(call->spans.items, call->spans.count, longest);
}

bool usual_call_judge(struct usual_calls *usual, const struct choice *choice, uint32_t entry,
                      const struct slow_call *call, const uint32_t *entries,
                      const struct zone_of_task *of_task, struct slow_call_row *row)
{
    struct inquiry *inquiry = usual->inquiry;
    struct usual_row *figures = inquiry_scratch(inquiry, row->zones.count, sizeof *figures);
    if (!figures || (!of_task && usual->summed_entry != entry && !sum_usual_calls(usual, entry))) {
        return false;
    }
    bool has_usual = usual_call_is_known(usual, entry);
    row->verdict.usual_ns = fmax(0, median_ns(usual, entry));
    /* A call is on one channel, and all of its time is in zones. */
    const struct channel_zone place = {.zone = OVERFLOW_ZONE};
    struct finding finding = {.marker = NOWHERE, .channel = NOWHERE};
    double preempted_ns = 0, most_lost_ns = 0;
    double room_ns = row->verdict.usual_ns - usual->regular_ns;
    size_t at_fault = 0;
    for (size_t i = 0; i < row->zones.count; i++) {
        const struct figures *now = &row->zones.items[i].figures;
        figures[i] = (struct usual_row){
            *now, of_task ? usual_in_task(&of_task[i], row)
                          : usual_inside(usual, entries[i], row->verdict.usual_ns, now, &room_ns)};
        row->zones.items[i].usual_self_ns = figures[i].usual.self_ns;
        double lost_ns = fmax(0, now->of[QUANTITY_OF(MEASURE_PREEMPTED)] -
                                     figures[i].usual.of[QUANTITY_OF(MEASURE_PREEMPTED)]);
        preempted_ns += lost_ns;
        at_fault = lost_ns > most_lost_ns ? i : at_fault;
        most_lost_ns = fmax(most_lost_ns, lost_ns);
        add_leader(&finding, (struct suspect){&place, &inquiry->entries.items[entries[i]],
                                              now->self_ns - figures[i].usual.self_ns - lost_ns,
                                              lost_ns, &figures[i], 0});
    }
    double third_ns = (as_real(row->length_ns) - row->verdict.usual_ns) / 3;
    if (preempted_ns > finding.leaders[0].excess_ns && preempted_ns >= third_ns) {
        finding.channel = 0;
        finding.reason = REASON_PREEMPTED;
        finding.excess_ns = finding.reason_ns = preempted_ns;
        culprit_blame_besides(&finding, &finding.leaders[0], row->verdict.usual_ns, 3 * third_ns);
    } else if (finding.leaders[0].place && finding.leaders[0].excess_ns >= third_ns) {
        at_fault = (size_t)(finding.leaders[0].figures - figures);
        finding.leaders[0].longest_ns = longest_span_ns(choice, call, entries[at_fault]);
        culprit_blame(&finding, &finding.leaders[0]);
    }
    if (finding.reason == REASON_LOCK) {
        finding.lock = find_lock(inquiry, choice, call, &finding.culprit);
    }
    verdict_of_call(inquiry, &finding, has_usual,
                    of_task && row->zones.count ? of_task[at_fault].channel : row->lane.name, row);
    return true;
}
