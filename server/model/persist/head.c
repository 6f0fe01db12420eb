#include "server/model/persist/head.h"

#include "server/model/persist/digest.h"
#include "server/model/store/call_lengths.h"
#include "server/model/store/lock_totals.h"
#include "server/model/store/node_totals.h"
#include "server/model/store/slow_calls.h"

/* Every piece of a rotated recording has a head, so it takes a rough usual for each hitch. */
enum { HEAD_EARLIER_FRAMES = 3 };

static bool write_names(const struct session *session, struct buffer *out)
{
    bool written = true;
    for (uint32_t i = OVERFLOW_ZONE + 1; written && i < session->zones.count; i++) {
        written = wire_encode(out, MESSAGE_ZONE, &zone_definition_schema,
                              &session->zones.items[i].definition);
    }
    for (uint32_t i = 1; written && i < session->channels.count; i++) {
        written = wire_encode(out, MESSAGE_CHANNEL, &channel_definition_schema,
                              &session->channels.items[i].definition);
    }
    for (uint32_t i = 0; written && i < session->counters.count; i++) {
        struct counter_definition counter = {i + 1, session->counters.items[i].name,
                                             session->counters.items[i].unit};
        written = wire_encode(out, MESSAGE_COUNTER, &counter_definition_schema, &counter);
    }
    return written;
}

static void *room_for_part(const struct session *session, size_t count, size_t item_size)
{
    return arena_array(&session->model->scratch, lesser(count, MAX_SAMPLES_PER_MESSAGE), item_size);
}

static bool write_nodes(const struct session *session, struct buffer *out)
{
    uint32_t count = session->nodes.count;
    struct node_definition *nodes = room_for_part(session, count, sizeof *nodes);
    bool written = nodes != NULL;
    for (uint32_t first = 1; written && first < count; first += MAX_SAMPLES_PER_MESSAGE) {
        struct node_definitions part = {first,
                                        {nodes, lesser(count - first, MAX_SAMPLES_PER_MESSAGE)}};
        for (size_t i = 0; i < part.nodes.count; i++) {
            const struct call_node *node = &session->nodes.items[first + i];
            nodes[i] =
                (struct node_definition){node->parent == NOWHERE ? 0 : node->parent, node->zone_id};
        }
        written = wire_encode(out, MESSAGE_NODES, &node_definitions_schema, &part);
    }
    return written;
}

static bool write_series_totals(const struct session *session, struct buffer *out)
{
    for (uint32_t i = 0; i < session->series.count; i++) {
        const struct series *series = session->series.items[i];
        struct series_total total = {series->id, series->frames, !series->marked,
                                     series->duration_ns};
        struct snapshot part = {
            .flags = STREAM_MORE, .sequence = session->totals_sequence, .series = {&total, 1}};
        if (!wire_encode(out, MESSAGE_SNAPSHOT, &snapshot_schema, &part)) {
            return false;
        }
    }
    return true;
}

static bool write_node_totals(const struct session *session, struct buffer *out)
{
    uint32_t count = session->nodes.count;
    struct snapshot part = {.flags = STREAM_MORE, .sequence = session->totals_sequence};
    part.measures.samples.items = room_for_part(session, count, sizeof(struct sample));
    part.measures.recursions.items = room_for_part(session, count, sizeof(struct recursion));
    part.measures.further.items =
        room_for_part(session, (size_t)count * SPARSE_MEASURES, sizeof(struct further_value));
    bool written = part.measures.samples.items && part.measures.recursions.items &&
                   part.measures.further.items;
    for (uint32_t first = 0; written && first < count; first += NODES_IN_A_PART) {
        node_totals_list(session, NULL, first, &part.measures);
        written = wire_encode(out, MESSAGE_SNAPSHOT, &snapshot_schema, &part);
    }
    return written;
}

/* The snapshot's last part. */
static bool write_counter_totals(const struct session *session, struct buffer *out)
{
    struct counter_sample *samples =
        room_for_part(session, session->counters.count, sizeof *samples);
    struct snapshot part = {.sequence = session->totals_sequence,
                            .measures.counters.items = samples};
    for (uint32_t i = 0; samples && i < session->counters.count; i++) {
        const struct known_counter *counter = &session->counters.items[i];
        if (counter->has_value) {
            samples[part.measures.counters.count++] =
                (struct counter_sample){i + 1, counter->last, counter->min, counter->max};
        }
    }
    return samples && wire_encode(out, MESSAGE_SNAPSHOT, &snapshot_schema, &part);
}

bool head_write_definitions(const struct session *session, struct hello hello, struct buffer *out)
{
    hello.version = WIRE_VERSION;
    hello.role = ROLE_PROGRAM;
    return greeting_write_hello(out, &hello) && write_names(session, out) &&
           write_nodes(session, out);
}

bool head_write(const struct session *session, struct buffer *out)
{
    return head_write_definitions(session, session->hello, out) && digest_write(session, out) &&
           write_series_totals(session, out) && write_node_totals(session, out) &&
           lock_totals_write(session, out) && write_counter_totals(session, out) &&
           call_lengths_write(session, out) &&
           (!session->heartbeat.size || wire_append(out, session->heartbeat)) &&
           slow_calls_write(session, out);
}

bool head_write_worst_frames(const struct session *session, struct buffer *out)
{
    for (uint32_t i = 0; i < session->series.count; i++) {
        const struct series *series = session->series.items[i];
        for (const struct kept_frame *frame = series_worst_to_save(series, 0, HEAD_EARLIER_FRAMES);
             frame; frame = series_worst_to_save(series, frame->number + 1, HEAD_EARLIER_FRAMES)) {
            if (!digest_write_frame(frame, out)) {
                return false;
            }
        }
    }
    return true;
}
