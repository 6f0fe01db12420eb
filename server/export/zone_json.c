/* The `json` format. */
#include "server/export/ask.h"
#include "server/export/exclusions.h"
#include "server/export/json.h"

static const char *scope_name(uint32_t scope)
{
    switch (scope) {
    case SCOPE_SMOOTHED:
        return "smoothed";
    case SCOPE_FRAME:
        return "frame";
    case SCOPE_RANGE:
        return "range";
    case SCOPE_STRETCH:
        return "stretch";
    default:
        return "run";
    }
}

static const char *const REASONS[REASON_COUNT] = {
    [REASON_COMPUTING] = "computing", [REASON_MORE_CALLS] = "more_calls",
    [REASON_BLOCKED] = "blocked",     [REASON_PREEMPTED] = "preempted",
    [REASON_FAULTS] = "faults",       [REASON_LOCK] = "lock",
};

static void write_name_or_null(struct json *json, const char *key, const char *name)
{
    if (name && *name) {
        json_text(json, key, name);
    } else {
        json_null(json, key);
    }
}

static void write_verdict(struct json *json, const struct verdict *verdict)
{
    json_ms(json, "usual_ms", verdict->usual_ns);
    write_name_or_null(json, "culprit", verdict->zone);
    write_name_or_null(json, "culprit_channel", verdict->channel);
    if (verdict->reason != REASON_UNKNOWN && verdict->reason < REASON_COUNT) {
        json_text(json, "reason", REASONS[verdict->reason]);
    }
    if (verdict->excess_ns > 0) {
        json_ms(json, "excess_ms", verdict->excess_ns);
    }
    json_text(json, "verdict", verdict->sentence);
}

static void write_inner_zone(struct json *json, const struct inner_zone_row *row)
{
    struct figures basic = row->figures;
    basic.measured = 0;
    json_begin_object(json, NULL);
    json_text(json, "name", row->zone.name);
    json_figures(json, &basic);
    json_ms(json, "usual_self_ms", row->usual_self_ns);
    for (uint32_t measure = FIRST_FURTHER_MEASURE; measure < MEASURE_COUNT; measure++) {
        if (figures_have(&row->figures, QUANTITY_OF(measure))) {
            json_quantity(json, MEASURES[measure].name, QUANTITY_OF(measure),
                          row->figures.of[QUANTITY_OF(measure)]);
        }
    }
    json_end_object(json);
}

static void write_slow_calls(struct json *json, const struct answer *answer)
{
    json_begin_array(json, "slowest_calls");
    for (size_t i = 0; i < answer->slow_calls.count; i++) {
        const struct slow_call_row *call = &answer->slow_calls.items[i];
        json_begin_object(json, NULL);
        json_ms(json, "ms", (double)call->length_ns);
        json_text(json, "started", number_utc(call->start_unix_ns, 3).text);
        json_integer(json, "pid", call->pid);
        json_text(json, "channel", call->lane.name);
        json_integer(json, "thread", call->lane.thread);
        write_name_or_null(json, "note", call->note);
        json_bool(json, "of_run", call->flags & CALL_OF_RUN);
        json_bool(json, "recent", call->flags & CALL_RECENT);
        if (call->zone.flags & ZONE_TASK) {
            json_ms(json, "waiting_ms", (double)call->waiting_ns);
        }
        write_verdict(json, &call->verdict);
        json_bool(json, "zones_cut", call->flags & CALL_ZONES_CUT);
        json_begin_array(json, "zones");
        for (size_t k = 0; k < call->zones.count; k++) {
            write_inner_zone(json, &call->zones.items[k]);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_frame(struct json *json, const struct answer *answer)
{
    const struct frame_info *frame = &answer->summary.frame;
    json_begin_object(json, "frame");
    json_integer(json, "number", frame->number);
    json_text(json, "started", number_utc(frame->start_unix_ns, 3).text);
    json_ms(json, "length_ms", (double)frame->length_ns);
    json_bool(json, "hitch", frame->marks & MARK_HITCH);
    json_bool(json, "timeline", frame->marks & MARK_TIMELINE);
    write_verdict(json, &answer->summary.verdict);
    json_end_object(json);
}

static void write_zone(struct json *json, const struct query *query, const struct summary *summary,
                       const struct zone_row *row)
{
    /* Then no figure per frame means that none was taken, and not that it only ran at start-up. */
    bool lacks_frames = summary->automatic_frames || summary->stretch.has_aged;
    json_begin_object(json, NULL);
    json_zone(json, &row->zone);
    json_figures(json, &row->figures);
    if (summary->stretch.has_aged) {
        json_null(json, "heat");
    } else {
        json_number(json, "heat", number_fixed(row->heat, 4));
    }
    json_bool(json, "wait", row->zone.flags & ZONE_WAIT);
    json_bool(json, "task", row->zone.flags & ZONE_TASK);
    json_bool(json, "gpu", row->zone.flags & ZONE_GPU);
    json_bool(json, "distorted", row->distorted);
    if (row->zone.flags & ZONE_HIER_IS_LOWER_BOUND) {
        json_bool(json, "hier_is_lower_bound", true);
    }
    json_integer(json, "recursion", row->recursion);
    if (row->per_frame_ns.count || !lacks_frames) {
        json_distribution(json, "per_frame_ms", &row->per_frame_ns);
    }
    json_begin_object(json, "per_call_ms");
    if (row->per_call_ns.count || !(row->zone.flags & ZONE_TASK)) {
        json_ms(json, "mean", row->call_mean_ns);
    }
    for (size_t i = 0; row->per_call_ns.count && i < CALL_PERCENTILES; i++) {
        json_ms(json, CALL_PERCENTILE_ROWS[i].name, row->per_call_ns.at[i]);
    }
    json_ms(json, "max", row->call_max_ns);
    json_end_object(json);
    if (query->scope == SCOPE_FRAME) {
        json_begin_object(json, "over_median");
        json_figures(json, &row->over_median);
        json_end_object(json);
    }
    json_end_object(json);
}

static struct figures own_figures(const struct answer *answer, uint32_t kind)
{
    for (size_t i = 0; i < answer->own_rows.count; i++) {
        if (answer->own_rows.items[i].zone.kind == kind) {
            return answer->own_rows.items[i].figures;
        }
    }
    return (struct figures){0};
}

static void write_zones(struct json *json, const struct query *query, const struct answer *answer)
{
    json_begin_array(json, "zones");
    for (size_t i = 0; i < answer->zones.count; i++) {
        write_zone(json, query, &answer->summary, &answer->zones.items[i]);
    }
    json_end_array(json);
    struct figures outside = own_figures(answer, ZONE_OUTSIDE);
    json_ms(json, "outside_ms", outside.self_ns);
    if (outside.measured & ~SAMPLE_MEASURES) {
        json_begin_object(json, "outside");
        json_figures(json, &outside);
        json_end_object(json);
    }
    json_ms(json, "iprof_ms", own_figures(answer, ZONE_OWN_COST).self_ns);

    struct exclusions exclusions = exclusions_pick(answer);
    json_begin_array(json, "worth_excluding");
    for (size_t i = 0; i < exclusions.count; i++) {
        json_text(json, NULL, exclusions.rows[i]->zone.name);
    }
    json_end_array(json);
}

static void write_edges(struct json *json, const char *key, const struct edge_row *edges,
                        size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "name", edges[i].zone.name);
        json_bool(json, "channel", edges[i].zone.kind == ZONE_OUTSIDE);
        json_figures(json, &edges[i].figures);
        json_number(json, "share", number_fixed(edges[i].share, 6));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_call_graph(struct json *json, const struct answer *answer)
{
    json_begin_object(json, "callgraph");
    json_text(json, "name", answer->selected.zone.name);
    json_figures(json, &answer->selected.figures);
    write_edges(json, "callers", answer->callers.items, answer->callers.count);
    write_edges(json, "callees", answer->callees.items, answer->callees.count);
    json_end_object(json);
}

static void write_party_names(struct json *json, const struct lock_party *party)
{
    write_name_or_null(json, "zone", party->zone);
    write_name_or_null(json, "channel", party->lane.name);
}

static void write_parties(struct json *json, const char *key, const struct lock_party *parties,
                          size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        json_begin_object(json, NULL);
        write_party_names(json, &parties[i]);
        json_integer(json, "waits", parties[i].waits);
        json_ms(json, "wait_ms", parties[i].wait_ns);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_lock_wait(struct json *json, const struct lock_wait_row *wait)
{
    json_begin_object(json, NULL);
    json_text(json, "lock", wait->lock);
    json_ms(json, "wait_ms", (double)wait->length_ns);
    json_bool(json, "deadlock", wait->is_deadlocked);
    for (int side = 0; side < 2; side++) {
        const struct lock_party *party = side ? &wait->holder : &wait->waiter;
        json_begin_object(json, side ? "holder" : "waiter");
        write_party_names(json, party);
        json_integer(json, "thread", party->lane.thread);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_locks(struct json *json, const struct answer *answer)
{
    if (!(answer->summary.measured & MEASURE_BIT(MEASURE_LOCK_WAIT))) {
        return;
    }
    json_begin_array(json, "locks");
    for (size_t i = 0; i < answer->locks.count; i++) {
        const struct lock_row *lock = &answer->locks.items[i];
        json_begin_object(json, NULL);
        json_text(json, "name", lock->name);
        json_integer(json, "waits", lock->waits);
        json_ms(json, "wait_ms", lock->wait_ns);
        json_ms(json, "max_wait_ms", lock->longest_ns);
        write_parties(json, "waiters", lock->waiters.items, lock->waiters.count);
        write_parties(json, "holders", lock->holders.items, lock->holders.count);
        json_end_object(json);
    }
    json_end_array(json);
    json_bool(json, "locks_partial", answer->locks_are_partial);
    json_begin_array(json, "lock_waits");
    for (size_t i = 0; i < answer->lock_waits.count; i++) {
        write_lock_wait(json, &answer->lock_waits.items[i]);
    }
    json_end_array(json);
}

static void write_counters(struct json *json, const struct answer *answer)
{
    json_begin_array(json, "counters");
    for (size_t i = 0; i < answer->counters.count; i++) {
        const struct counter_row *counter = &answer->counters.items[i];
        json_begin_object(json, NULL);
        json_text(json, "name", counter->name);
        json_number(json, "last", number_exact(counter->last));
        json_number(json, "min", number_exact(counter->min));
        json_number(json, "max", number_exact(counter->max));
        if (*counter_unit_name(counter->unit)) {
            json_text(json, "unit", counter_unit_name(counter->unit));
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_messages(struct json *json, const struct answer *answer)
{
    json_begin_array(json, "messages");
    for (size_t i = answer->messages.count; i-- > 0;) {
        const struct message_row *message = &answer->messages.items[i];
        json_begin_object(json, NULL);
        json_integer(json, "frame", message->frame);
        json_text(json, "time", number_utc(message->unix_ns, 3).text);
        json_text(json, "channel", message->channel);
        json_text(json, "text", message->text);
        json_end_object(json);
    }
    json_end_array(json);
}

static bool write_report(void *out, const struct query *query, const struct answer *answer,
                         struct failure *failure)
{
    struct json *json = json_open(out, true, failure);
    if (!json) {
        return false;
    }
    json_begin_object(json, NULL);
    json_integer(json, "version", JSON_VERSION);
    json_text(json, "scope", scope_name(query->scope));
    if (query->scope == SCOPE_FRAME) {
        write_frame(json, answer);
    }
    json_summary(json, &answer->summary);
    write_zones(json, query, answer);
    if (query->parts & PART_CALL_GRAPH) {
        write_call_graph(json, answer);
    }
    if (query->parts & PART_SLOW_CALLS) {
        write_slow_calls(json, answer);
    }
    write_locks(json, answer);
    write_counters(json, answer);
    write_messages(json, answer);
    json_end_object(json);
    json_close(json);
    return true;
}

bool export_json(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    struct query whole = *query;
    whole.parts = PART_ZONES | PART_PERCENTILES | PART_CALL_PERCENTILES | PART_COUNTERS |
                  PART_LOCKS | PART_MESSAGES;
    whole.parts |= query->calls                            ? PART_SLOW_CALLS
                   : query->zone_name && *query->zone_name ? PART_CALL_GRAPH
                                                           : 0;
    return export_pages(asker, &whole, whole.parts, write_report, out, out, failure);
}
