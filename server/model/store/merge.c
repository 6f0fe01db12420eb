#include "server/model/store/merge.h"

#include "server/model/store/baseline.h"
#include "server/model/store/call_lengths.h"
#include "server/model/store/definitions.h"
#include "server/model/store/identity.h"
#include "server/model/store/lock_totals.h"
#include "server/model/store/message_log.h"
#include "server/model/store/sample_sum.h"
#include "server/model/store/session.h"
#include "server/model/store/slow_calls.h"

#include <math.h>

enum { MOST_MERGED_NAMES = 256, MOST_MERGED_PROBLEMS = 64 };

/* The arrays give, for each position in `from`, that in `into`; 0 where there was no room. */
struct merge {
    struct session *into;
    const struct session *from;
    uint32_t *zone_ids, *channels, *nodes;
};

static struct session *merged_session_for(const struct session *ended)
{
    struct model *model = ended->model;
    struct key_index *names = &model->merged_of_name;
    struct hello hello = ended->hello;
    if (model->merged.count >= MOST_MERGED_NAMES &&
        key_index_find(names, identity_of_text(hello.name)) == NOWHERE) {
        hello.name = "(other)";
    }
    uint32_t known = key_index_find(names, identity_of_text(hello.name));
    if (known != NOWHERE) {
        return model->merged.items[known];
    }
    do {
        hello.session = key_join(hello.session, MOST_MERGED_NAMES);
    } while (session_find(model, hello.session));
    hello.parent = hello.pid = 0;
    struct session *merged = key_index_reserve(names, &model->buffer_pool, 1) &&
                                     VECTOR_MAKE_ROOM(&model->buffer_pool, model->merged)
                                 ? session_create(model, &hello)
                                 : NULL;
    if (merged) {
        merged->said_goodbye = true;
        merged->totals_sequence = merged->statistics_sequence = 1;
        key_index_intern(names, identity_of_text(hello.name), model->merged.count);
        model->merged.items[model->merged.count++] = merged;
    }
    return merged;
}

/* The position of what has this key. A new one gets `next`, and must then be defined. */
static uint32_t position_for(struct session *into, uint64_t key, uint32_t next)
{
    bool has_room = !into->full && key_index_reserve(&into->merged_of_key, &into->pool, 1);
    uint32_t position = has_room ? key_index_intern(&into->merged_of_key, key, next)
                                 : key_index_find(&into->merged_of_key, key);
    into->full = !has_room;
    return position;
}

static void merge_zones(const struct merge *merge)
{
    struct session *into = merge->into;
    for (uint32_t i = OVERFLOW_ZONE; i < merge->from->zones.count; i++) {
        const struct known_zone *zone = &merge->from->zones.items[i];
        uint32_t at = key_index_find(&into->zone_of_key, zone->key);
        /* The built-in (overflow) has no id, and so is defined once more. */
        if (at == NOWHERE || at == OVERFLOW_ZONE) {
            struct zone_definition definition = zone->definition;
            definition.id = into->defined.zones + 1;
            merge->zone_ids[i] = position_for(into, zone->key, definition.id);
            if (merge->zone_ids[i] == definition.id) {
                into->full |= !session_define_zone(into, &definition, NULL);
            }
        } else {
            struct zone_definition *known = &into->zones.items[at].definition;
            known->flags |= zone->definition.flags;
            if (zone->definition.since_ns > known->since_ns) {
                known->since_ns = zone->definition.since_ns;
            }
            merge->zone_ids[i] = at - 1;
        }
    }
}

static void merge_channels(const struct merge *merge)
{
    struct session *into = merge->into;
    for (uint32_t i = 1; i < merge->from->channels.count; i++) {
        const struct known_channel *channel = &merge->from->channels.items[i];
        struct channel_definition definition = channel->definition;
        definition.id = into->defined.channels + 1;
        definition.flags &= ~(uint32_t)(CHANNEL_LIVE | CHANNEL_REUSED);
        definition.since_ns = definition.thread = 0;
        uint64_t kind =
            key_join(definition.measured, 2 * definition.flags + (channel->series != NULL));
        uint32_t at = position_for(into, key_join(channel->key, kind), definition.id);
        if (at == definition.id) {
            into->full |= !session_define_channel(into, &definition, NULL);
        }
        merge->channels[i] = session_channel(into, at);
    }
}

static uint32_t merge_node(const struct merge *merge, uint32_t position)
{
    struct session *into = merge->into;
    uint32_t parent = merge->from->nodes.items[position].parent;
    const struct channel_zone *place = session_channel_zone_of(merge->from, position);
    struct node_definition node = {0, merge->channels[place->channel]};
    if (parent != NOWHERE) {
        node = (struct node_definition){merge->nodes[parent], merge->zone_ids[place->zone]};
    }
    if (parent == NOWHERE ? !node.zone : !node.parent) {
        return 0;
    }
    struct node_definitions next = {into->defined.nodes + 1, {&node, 1}};
    uint32_t id = position_for(into, node.parent << 32 | node.zone, next.first_id);
    if (id == next.first_id) {
        into->full |= !session_define_nodes(into, &next, NULL);
    }
    return session_node(into, id);
}

static void merge_series(const struct merge *merge, const struct series *from)
{
    struct session *session = merge->into;
    struct series *into = session_series(session, merge->channels[from->id]);
    if (!into) {
        session->unkept++;
        return;
    }
    into->marked |= from->marked;
    add_capped(&into->duration_ns, from->duration_ns);
    add_capped(&into->received, from->received);
    add_capped(&into->hitches, from->hitches);
    add_capped(&into->lost, from->lost + excess(from->frames, from->received_end));
    into->received_end = into->frames = lesser(into->frames + from->frames, MAX_FRAME_NUMBER);
    session->unkept += !histogram_merge(&into->length_ns, &session->pool, &from->length_ns);
    for (uint32_t i = 0; i < from->tracks.count; i++) {
        const struct track *track = &from->tracks.items[i];
        uint32_t zone =
            key_index_find(&session->zone_of_key, merge->from->zones.items[track->zone].key);
        uint32_t at = zone == NOWHERE ? NOWHERE : series_track(into, zone);
        if (at == NOWHERE ||
            !histogram_merge(&into->hier_ns.items[at], &session->pool, &from->hier_ns.items[i])) {
            session->unkept++;
            continue;
        }
        for (size_t k = 0; k < sizeof track->sums / sizeof *track->sums; k++) {
            into->tracks.items[at].sums[k] += track->sums[k];
        }
    }
}

static void merge_counters(struct session *into, const struct session *from)
{
    for (uint32_t i = 0; i < from->counters.count; i++) {
        const struct known_counter *counter = &from->counters.items[i];
        struct counter_definition next = {into->defined.counters + 1, counter->name, counter->unit};
        uint32_t id = counter->has_value && next.id <= MAX_COUNTERS
                          ? position_for(into, identity_of_text(counter->name), next.id)
                          : NOWHERE;
        if (id == next.id) {
            session_define_counter(into, &next, NULL);
        }
        if (id <= into->counters.count) {
            struct known_counter *sum = &into->counters.items[id - 1];
            sum->min = sum->has_value ? fmin(sum->min, counter->min) : counter->min;
            sum->max = sum->has_value ? fmax(sum->max, counter->max) : counter->max;
            sum->aged = sum->last = counter->last;
            sum->unit = counter->unit ? counter->unit : sum->unit;
            sum->has_value = true;
        }
    }
}

static void merge_messages(const struct merge *merge)
{
    const struct session *from = merge->from;
    uint64_t later_ns = excess(from->hello.started_unix_ns, merge->into->hello.started_unix_ns);
    for (uint32_t age = from->messages.count; age--;) {
        struct logged_message message = *session_message_at(from, age);
        message.channel = merge->channels[session_channel(from, message.channel)];
        message.frame = message.series = 0;
        add_capped(&message.time_ns, later_ns);
        session_log_message(merge->into, message);
    }
}

static void add_problem(struct heartbeat *sum, struct problem problem)
{
    size_t at = 0;
    while (at < sum->problems.count && strcmp(sum->problems.items[at].kind, problem.kind) != 0) {
        at++;
    }
    if (at < sum->problems.count) {
        add_capped(&sum->problems.items[at].count, lesser(problem.count, MAX_TIME_NS));
    } else if (problem.count && at < MOST_MERGED_PROBLEMS) {
        sum->problems.items[sum->problems.count++] = problem;
    }
}

/* What is missing goes in as a problem, which a saved recording then has too. */
static bool merge_heartbeats(const struct merge *merge, uint64_t unplaced_nodes)
{
    struct arena *scratch = &merge->into->model->scratch;
    struct heartbeat old, added;
    if (!session_read_heartbeat(merge->into, scratch, &old) ||
        !session_read_heartbeat(merge->from, scratch, &added)) {
        return false;
    }
    struct problem problems[MOST_MERGED_PROBLEMS];
    struct heartbeat sum = merge->from->heartbeat.size ? added : old;
    sum.clock = *old.clock && strcmp(old.clock, "exact") != 0 ? old.clock : sum.clock;
    sum.chose_functions |= old.chose_functions;
    if (merge->into->heartbeat.size && sum.function_choice != old.function_choice) {
        sum.function_choice = MIXED_FUNCTION_CHOICES;
    }
    sum.process_cpu_ns = old.process_cpu_ns + added.process_cpu_ns;
    sum.own_cpu_ns = old.own_cpu_ns + added.own_cpu_ns;
    sum.problems.items = problems;
    sum.problems.count = sum.open_zones.count = 0;
    for (size_t i = 0; i < old.problems.count; i++) {
        add_problem(&sum, old.problems.items[i]);
    }
    for (size_t i = 0; i < added.problems.count; i++) {
        add_problem(&sum, added.problems.items[i]);
    }
    add_problem(
        &sum, (struct problem){
                  "no_goodbye", !merge->from->said_goodbye || session_missed_frames(merge->from),
                  "merged processes ended without a goodbye, so their last frames may be missing"});
    add_problem(&sum, session_overflow_problem(merge->from, unplaced_nodes));
    struct buffer encoded = {0};
    bool kept =
        wire_encode(&encoded, MESSAGE_HEARTBEAT, &heartbeat_schema, &sum) &&
        session_keep_heartbeat(merge->into, (struct bytes){encoded.data + WIRE_LENGTH_BYTES,
                                                           encoded.size - WIRE_LENGTH_BYTES});
    buffer_release(&encoded);
    return kept;
}

bool merge_session(const struct session *ended)
{
    struct model *model = ended->model;
    assert(!model->busy && ended->is_reclaimable);
    struct merge merge = {NULL, ended,
                          arena_array(&model->scratch, ended->zones.count, sizeof(uint32_t)),
                          arena_array(&model->scratch, ended->channels.count, sizeof(uint32_t)),
                          arena_array(&model->scratch, ended->nodes.count, sizeof(uint32_t))};
    merge.into = merge.zone_ids && merge.channels && merge.nodes ? merged_session_for(ended) : NULL;
    if (!merge.into) {
        return false;
    }
    merge_zones(&merge);
    merge_channels(&merge);
    uint64_t unplaced_nodes = 0;
    for (uint32_t i = 0; i < ended->nodes.count; i++) {
        merge.nodes[i] = merge_node(&merge, i);
        unplaced_nodes += i && !merge.nodes[i];
        struct node_totals sum = session_node_totals(merge.into, merge.nodes[i]);
        struct node_totals added = session_node_totals(ended, i);
        node_totals_add(&sum, &added);
        session_set_node_totals(merge.into, merge.nodes[i], &sum);
    }
    for (uint32_t i = 0; i < ended->series.count; i++) {
        merge_series(&merge, ended->series.items[i]);
    }
    merge_counters(merge.into, ended);
    merge_messages(&merge);
    merge.into->unkept += !call_lengths_merge(merge.into, ended, merge.zone_ids);
    merge.into->unkept += !slow_calls_merge(merge.into, ended, merge.zone_ids, merge.channels);
    lock_totals_merge(merge.into, ended, merge.zone_ids, merge.channels);
    merge.into->unkept += !baselines_merge(merge.into, ended, merge.nodes);
    add_capped(&merge.into->unkept, ended->unkept);
    merge.into->merged_count += !ended->was_merged;
    merge.into->has_sampled |= merge.from->has_sampled;
    if (!merge_heartbeats(&merge, unplaced_nodes)) {
        model->loss = "the collector had no memory for the problems of a process";
    }
    return true;
}
