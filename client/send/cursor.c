#include "client/send/cursor.h"
#include "client/send/lock_waits.h"

#include <string.h>

enum { NODES_IN_A_MESSAGE = 512, SERIES_IN_A_PART = 128 };

static bool write_zone(const struct catalog *catalog, uint32_t id, struct buffer *out)
{
    struct zone_definition zone = *ITEMS(const struct zone_definition *, catalog->zones)[id - 1];
    zone.flags |= catalog_switch_of(catalog, id).is_off ? ZONE_SWITCHED_OFF : 0U;
    zone.since_ns = catalog_switch_of(catalog, id).since_ns;
    return wire_encode(out, MESSAGE_ZONE, &zone_definition_schema, &zone);
}

static bool write_names(struct cursor *cursor, const struct catalog *catalog, struct buffer *out)
{
    bool ok = true;
    for (uint32_t id = 1; ok && cursor->catalog_version < catalog->version && id <= cursor->zones &&
                          id <= COUNT(struct catalog_switch, catalog->switches);
         id++) {
        ok = catalog_switch_of(catalog, id).version <= cursor->catalog_version ||
             write_zone(catalog, id, out);
    }
    for (; ok && cursor->zones < COUNT(void *, catalog->zones); cursor->zones++) {
        ok = write_zone(catalog, (uint32_t)cursor->zones + 1, out);
    }
    uint32_t unit_changes = atomic_load_explicit(&names_unit_changes, memory_order_acquire);
    cursor->counters = cursor->unit_changes == unit_changes ? cursor->counters : 0;
    cursor->unit_changes = unit_changes;
    for (; ok && cursor->counters < COUNT(struct catalog_counter, catalog->counters);
         cursor->counters++) {
        const struct name *name =
            ITEMS(struct catalog_counter, catalog->counters)[cursor->counters].name;
        struct counter_definition counter = {
            (uint32_t)cursor->counters + 1, name->definition.name,
            atomic_load_explicit(&name->unit, memory_order_relaxed)};
        ok = wire_encode(out, MESSAGE_COUNTER, &counter_definition_schema, &counter);
    }
    for (size_t i = 0; ok && cursor->catalog_version < catalog->version &&
                       i < COUNT(struct catalog_channel, catalog->channels);
         i++) {
        const struct catalog_channel *channel =
            ITEMS(struct catalog_channel, catalog->channels) + i;
        ok = channel->version <= cursor->catalog_version ||
             wire_encode(out, MESSAGE_CHANNEL, &channel_definition_schema, &channel->definition);
    }
    cursor->catalog_version = catalog->version;
    return ok;
}

static bool write_nodes(struct cursor *cursor, const struct catalog *catalog, struct buffer *out)
{
    size_t count = COUNT(struct catalog_node, catalog->nodes);
    while (cursor->nodes < count) {
        struct node_definition items[NODES_IN_A_MESSAGE];
        struct node_definitions message = {(uint32_t)cursor->nodes + 1, {items, 0}};
        while (cursor->nodes < count && message.nodes.count < NODES_IN_A_MESSAGE) {
            const struct catalog_node *node = catalog_node(catalog, (uint32_t)++cursor->nodes);
            items[message.nodes.count++] = (struct node_definition){node->parent, node->zone};
        }
        if (!wire_encode(out, MESSAGE_NODES, &node_definitions_schema, &message)) {
            return false;
        }
    }
    return true;
}

static bool write_snapshot(struct cursor *cursor, struct sender *sender, struct buffer *out)
{
    const struct catalog *catalog = &sender->catalog;
    struct parts *parts = &sender->parts;
    struct series_total series[SERIES_IN_A_PART] = {sender->frames};
    struct snapshot snapshot = {.sequence = sender->sequence};
    parts_begin_snapshot(parts, out, &snapshot);
    lock_waits_send_totals(sender, &snapshot);
    for (uint32_t id = 1; id <= COUNT(struct catalog_node, catalog->nodes); id++) {
        struct node_values totals = catalog_totals(catalog, id);
        if (memcmp(&totals, &(struct node_values){0}, sizeof totals) != 0) {
            parts_add(parts, id, &totals);
        }
    }
    snapshot.series.items = series;
    snapshot.series.count = 1;
    for (size_t i = 0; i < COUNT(struct catalog_channel, catalog->channels); i++) {
        const struct catalog_channel *channel =
            ITEMS(struct catalog_channel, catalog->channels) + i;
        if (snapshot.series.count == SERIES_IN_A_PART) {
            parts_write(parts, true);
            snapshot.series.count = 0;
        }
        if (channel->own_frames.series != 0) {
            series[snapshot.series.count++] = channel->own_frames;
        }
    }
    snapshot.measures.counters.items = sender->counters;
    for (size_t i = 0; i < COUNT(struct catalog_counter, catalog->counters); i++) {
        /* It has none where memory ran out for its frame, and not for that frame's timeline. */
        struct counter_sample total = ITEMS(struct catalog_counter, catalog->counters)[i].total;
        if (total.counter != 0) {
            sender->counters[snapshot.measures.counters.count++] = total;
        }
    }
    cursor->has_snapshot = true;
    cursor->catalog_moves = catalog->moves;
    cursor->totals_sequence = sender->sequence;
    return parts_write(parts, false) && length_totals_write_all(&sender->lengths, out) &&
           slow_calls_write_all(&sender->slow, out);
}

static bool write_frame(struct cursor *cursor, struct sender *sender, struct buffer *out)
{
    struct backlog_frame frame = backlog_at(&sender->backlog, cursor->position);
    cursor->position = frame.next;
    if (frame.sequence == NO_FRAME) {
        return buffer_append(out, frame.messages.data, frame.messages.size);
    }
    if (frame.sequence <= cursor->history_sequence) {
        return true;
    }
    if (frame.sequence > cursor->totals_sequence + 1 && !write_snapshot(cursor, sender, out)) {
        return false;
    }
    cursor->history_sequence = frame.sequence;
    if (frame.sequence > cursor->totals_sequence) {
        cursor->totals_sequence = frame.sequence;
    }
    return buffer_append(out, frame.messages.data, frame.messages.size);
}

bool cursor_catch_up(struct cursor *cursor, struct sender *sender, struct buffer *out,
                     size_t enough_bytes)
{
    const struct backlog *backlog = &sender->backlog;
    cursor->has_snapshot &= cursor->catalog_moves == sender->catalog.moves;
    bool ok = write_names(cursor, &sender->catalog, out) &&
              write_nodes(cursor, &sender->catalog, out) &&
              ((cursor->has_snapshot && cursor->position >= backlog->first) ||
               write_snapshot(cursor, sender, out));
    cursor->position = cursor->position < backlog->first ? backlog->first : cursor->position;
    while (ok && cursor->position < backlog->end && out->size < enough_bytes) {
        ok = write_frame(cursor, sender, out);
    }
    /* The newest frames are missing where there was no memory to keep them. */
    if (ok && cursor->position == backlog->end && cursor->totals_sequence < sender->sequence) {
        ok = write_snapshot(cursor, sender, out);
    }
    return ok;
}
