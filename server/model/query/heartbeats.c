/* What heartbeats tell: the clock, the cost, problems, a stall, and the zones that are open. */
#include "server/model/query/locks.h"
#include "server/model/query/steps.h"
#include "server/model/store/identity.h"

#include <math.h>

enum { MIN_STALL_NS = 500000000, STALL_FRAMES = 5 };

struct problem_list {
    struct key_index of_kind;
    VECTOR(struct problem) problems;
};

/* It lasts until the next is read. */
static bool read_heartbeat(const struct session *session, struct heartbeat *heartbeat)
{
    arena_reset(&session->model->decoding);
    return session_read_heartbeat(session, &session->model->decoding, heartbeat);
}

static bool add_problem(struct inquiry *inquiry, struct problem_list *list, struct problem problem)
{
    if (!problem.count) {
        return true;
    }
    if (!key_index_reserve(&list->of_kind, &inquiry->scratch, 1) ||
        !VECTOR_MAKE_ROOM(&inquiry->out, list->problems)) {
        return false;
    }
    uint32_t at =
        key_index_intern(&list->of_kind, identity_of_text(problem.kind), list->problems.count);
    if (at == list->problems.count) {
        list->problems.items[list->problems.count++] = (struct problem){
            inquiry_text(inquiry, problem.kind), 0, inquiry_text(inquiry, problem.explanation)};
    }
    add_capped(&list->problems.items[at].count, lesser(problem.count, MAX_TIME_NS));
    return true;
}

static bool add_problems(struct inquiry *inquiry, struct problem_list *list,
                         const struct session *session, const struct heartbeat *heartbeat)
{
    for (size_t i = 0; i < heartbeat->problems.count; i++) {
        if (!add_problem(inquiry, list, heartbeat->problems.items[i])) {
            return false;
        }
    }
    return add_problem(inquiry, list, session_overflow_problem(session, 0)) &&
           add_problem(inquiry, list,
                       (struct problem){"collector_memory", session->unkept,
                                        "the collector had no memory for some frames, timelines or "
                                        "percentiles; the totals still count them"});
}

static uint64_t stall_ns(const struct session *session, const struct heartbeat *heartbeat)
{
    uint64_t since_ns = excess(heartbeat->now_ns, heartbeat->marked_ns);
    double usual_ns = series_recent_length_ns(session->series.items[0], 0);
    bool stalled = session_state(session) == SESSION_LIVE && heartbeat->marked_ns &&
                   since_ns >= MIN_STALL_NS && as_real(since_ns) >= STALL_FRAMES * usual_ns;
    return stalled ? since_ns : 0;
}

/* Of the whole run and of all channels, as that is what the program's CPU time is known of. */
static double cost_ns(const struct session *session, const struct heartbeat *heartbeat)
{
    double sum_ns = (double)heartbeat->own_cpu_ns;
    /* A client that knows its CPU time also puts what the hooks cost into (iprof). */
    bool has_hooks_cost = heartbeat->process_cpu_ns && strcmp(heartbeat->clock, "exact") == 0;
    uint32_t uncounted = ZONE_GPU | (has_hooks_cost ? ZONE_COMPILED : 0U);
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        const uint64_t *sums = session->nodes.items[i].totals.sums;
        const struct zone_definition *zone =
            &session->zones.items[session_channel_zone_of(session, i)->zone].definition;
        if (zone->kind == ZONE_OWN_COST) {
            struct node_totals totals = session_node_totals(session, i);
            sum_ns += as_real(node_totals_cpu_ns(&totals));
        } else if (!(zone->flags & uncounted)) {
            sum_ns += as_real(sums[NODE_CALLS]) * heartbeat->zone_cost_ns;
        }
    }
    return sum_ns;
}

bool summary_heartbeats(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    struct problem_list list = {0};
    summary->clock = "exact";
    double profiler_ns = 0;
    double program_ns = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct session *session = inquiry->choices.items[i].session;
        struct heartbeat heartbeat;
        if (!read_heartbeat(session, &heartbeat) ||
            !add_problems(inquiry, &list, session, &heartbeat) ||
            !add_problem(inquiry, &list,
                         locks_deadlock(inquiry, &inquiry->choices.items[i], &heartbeat))) {
            return false;
        }
        /* One sampled process makes the merged times a sample. */
        if (*heartbeat.clock && strcmp(heartbeat.clock, "exact") != 0) {
            summary->clock = inquiry_text(inquiry, heartbeat.clock);
        }
        if (session->heartbeat.size) {
            summary->cycles_per_second = heartbeat.cycles_per_second;
            summary->cycles_estimated = heartbeat.cycles_estimated;
            summary->zone_cost_ns = heartbeat.zone_cost_ns;
        }
        summary->chose_functions |= heartbeat.chose_functions;
        if (heartbeat.function_choice > summary->function_choice) {
            summary->function_choice = heartbeat.function_choice;
        }
        profiler_ns += cost_ns(session, &heartbeat);
        program_ns += (double)(heartbeat.process_cpu_ns ? heartbeat.process_cpu_ns
                                                        : session->series.items[0]->duration_ns);
        raise_to(&summary->stalled_ns, stall_ns(session, &heartbeat));
    }
    const struct selection *selection = &inquiry->query->selection;
    if (!selection->session && strcmp(selection->process, "all") == 0 &&
        !add_problem(inquiry, &list,
                     (struct problem){"evicted_sessions", inquiry->model->health.evicted_sessions,
                                      "processes that had ended were dropped to stay within the "
                                      "memory limit, and are missing from these figures"})) {
        return false;
    }
    summary->problems.items = list.problems.items;
    summary->problems.count = list.problems.count;
    summary->cost_share = program_ns > 0 ? fmin(1, profiler_ns / program_ns) : 0;
    summary_completeness(inquiry);
    return true;
}

bool answer_open_zones(struct inquiry *inquiry)
{
    VECTOR(struct open_zone_row) rows = {0};
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        const struct session *session = choice->session;
        struct heartbeat heartbeat;
        if (!read_heartbeat(session, &heartbeat)) {
            return false;
        }
        for (size_t k = 0; !session->said_goodbye && k < heartbeat.open_zones.count; k++) {
            const struct open_zone *open = &heartbeat.open_zones.items[k];
            uint32_t node = session_node(session, open->node);
            const struct channel_zone *channel_zone = session_channel_zone_of(session, node);
            if (!choice->channels[channel_zone->channel] || channel_zone->zone == OUTSIDE_ZONE) {
                continue;
            }
            if (!VECTOR_MAKE_ROOM(&inquiry->out, rows)) {
                return false;
            }
            const struct channel_definition *channel =
                &session->channels.items[channel_zone->channel].definition;
            rows.items[rows.count++] =
                (struct open_zone_row){{inquiry_text(inquiry, channel->name), channel->thread},
                                       catalog_info(inquiry, choice_entry(choice, node)),
                                       (uint32_t)excess(session->nodes.items[node].depth, 1),
                                       excess(heartbeat.now_ns, open->since_ns)};
        }
    }
    inquiry->answer->open_zones.items = rows.items;
    inquiry->answer->open_zones.count = rows.count;
    return true;
}
