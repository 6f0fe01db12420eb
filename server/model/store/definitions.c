#include "server/model/store/definitions.h"

#include "server/model/store/identity.h"

#include <inttypes.h>

enum { OWN_ROW_COLOR = 0x808080, RGB_BITS = 0xffffff };

static bool check_id(const char *what, uint64_t id, uint32_t defined, uint32_t limit,
                     struct failure *failure)
{
    if (id > limit) {
        return FAIL(failure, "%s %" PRIu64 " is past the limit of %u", what, id, limit);
    }
    if (!id || id > (uint64_t)defined + 1) {
        return FAIL(failure, "%s %" PRIu64 " is defined out of order: the next is %u", what, id,
                    defined + 1);
    }
    return true;
}

static void free_zone_texts(const struct pool *pool, const struct zone_definition *definition)
{
    pool_free_text(pool, definition->name);
    pool_free_text(pool, definition->signature);
    pool_free_text(pool, definition->file);
}

/* Any place that marks a zone as waiting does so for all, and the first given colour holds. */
static void join_zone(struct known_zone *first, const struct known_zone *zone)
{
    first->definition.flags |= zone->definition.flags;
    if (!first->definition.color && zone->definition.color) {
        first->definition.color = zone->definition.color;
        first->color = zone->color;
    }
}

static bool keep_zone(struct session *session, struct zone_definition definition)
{
    const struct pool *pool = &session->pool;
    if (!VECTOR_MAKE_ROOM(pool, session->zones) ||
        !key_index_reserve(&session->zone_of_key, pool, 1) ||
        !key_index_reserve(&session->zone_of_name, pool, 1)) {
        return false;
    }
    const char *own_name = identity_own_name(definition.kind);
    if (own_name) {
        definition = (struct zone_definition){
            .id = definition.id, .kind = definition.kind, .name = own_name};
    }
    definition.name = pool_copy_text(pool, definition.name);
    definition.signature = pool_copy_text(pool, definition.signature);
    definition.file = pool_copy_text(pool, definition.file);
    if (!definition.name || !definition.signature || !definition.file) {
        free_zone_texts(pool, &definition);
        return false;
    }
    struct known_zone zone = {.definition = definition,
                              .key = identity_of_zone(&definition),
                              .name_hash = identity_of_text(definition.name),
                              .color = own_name ? OWN_ROW_COLOR : definition.color & RGB_BITS};
    if (!own_name && !definition.color) {
        zone.color = identity_color(zone.name_hash);
    }
    zone.first = key_index_intern(&session->zone_of_key, zone.key, session->zones.count);
    session->names_are_shared =
        key_index_intern(&session->zone_of_name, zone.name_hash, zone.first) != zone.first ||
        session->names_are_shared || (!own_name && definition.name[0] == '(');
    session->zones.items[session->zones.count++] = zone;
    join_zone(&session->zones.items[zone.first], &zone);
    return true;
}

static void note_switch(struct session *session)
{
    uint64_t frame = session->series.items[0]->received_end;
    if (session->switch_frames[session->switch_count % KEPT_SWITCHES] != frame) {
        session->switch_frames[++session->switch_count % KEPT_SWITCHES] = frame;
    }
}

bool session_define_zone(struct session *session, const struct zone_definition *definition,
                         struct failure *failure)
{
    if (!check_id("zone", definition->id, session->defined.zones, MAX_ZONES, failure)) {
        return false;
    }
    if (definition->kind > ZONE_OVERFLOW) {
        return FAIL(failure, "zone %u has the unknown kind %u", definition->id, definition->kind);
    }
    if (definition->id > session->defined.zones) {
        session->defined.zones++;
        session->full = session->full || !keep_zone(session, *definition);
        if (definition->since_ns > SINCE_BEFORE_THE_FORK) {
            note_switch(session);
        }
    } else if (definition->id + 1 < session->zones.count) {
        struct zone_definition *known =
            &session->zones.items[session_zone(session, definition->id)].definition;
        if (((known->flags ^ definition->flags) & ZONE_SWITCHED_OFF) ||
            known->since_ns != definition->since_ns) {
            note_switch(session);
        }
        known->flags =
            (known->flags & ~(uint32_t)ZONE_SWITCHED_OFF) | (definition->flags & ZONE_SWITCHED_OFF);
        known->since_ns = definition->since_ns;
    }
    return true;
}

/* Out of memory, a channel keeps the name that it had. */
static bool update_channel(struct session *session, struct known_channel *channel,
                           struct channel_definition definition)
{
    const struct pool *pool = &session->pool;
    const char *name = channel->definition.name;
    const char *renamed = NULL;
    if (!name || strcmp(name, definition.name) != 0) {
        renamed = pool_copy_text(pool, definition.name);
    }
    if (renamed) {
        pool_free_text(pool, name);
        name = renamed;
        channel->key = identity_of_channel(name);
    }
    channel->definition = definition;
    channel->definition.name = name;
    return name != NULL;
}

static bool keep_channel(struct session *session, struct channel_definition definition)
{
    struct known_channel channel = {.root = NOWHERE};
    if (!VECTOR_MAKE_ROOM(&session->pool, session->channels) ||
        !update_channel(session, &channel, definition)) {
        return false;
    }
    session->channels.items[session->channels.count++] = channel;
    return true;
}

bool session_define_channel(struct session *session, const struct channel_definition *definition,
                            struct failure *failure)
{
    uint32_t id = definition->id;
    if (!check_id("channel", id, session->defined.channels, MAX_CHANNELS, failure)) {
        return false;
    }
    if (definition->since_ns > MAX_TIME_NS) {
        return FAIL(failure, "channel %u has an absurd time", id);
    }
    struct channel_definition kept = *definition;
    kept.measured = session->lost_sparse ? 0 : kept.measured;
    if (id > session->defined.channels) {
        session->defined.channels++;
        session->full = session->full || !keep_channel(session, kept);
    } else if (id < session->channels.count) {
        update_channel(session, &session->channels.items[id], kept);
    }
    return true;
}

static uint32_t find_or_add_channel_zone(struct session *session, uint32_t channel, uint32_t zone)
{
    uint64_t key = ((uint64_t)channel << 32 | zone) + 1;
    uint32_t channel_zone = key_index_find(&session->channel_zone_of_key, key);
    if (channel_zone != NOWHERE) {
        return channel_zone;
    }
    const struct pool *pool = &session->pool;
    if (!VECTOR_MAKE_ROOM(pool, session->channel_zones) ||
        !key_index_reserve(&session->channel_zone_of_key, pool, 1)) {
        return NOWHERE;
    }
    session->channel_zones.items[session->channel_zones.count] =
        (struct channel_zone){.channel = channel, .zone = zone, .least_depth = UINT16_MAX};
    return key_index_intern(&session->channel_zone_of_key, key, session->channel_zones.count++);
}

static bool is_outermost(const struct session *session, const struct call_node *node)
{
    const struct call_node *nodes = session->nodes.items;
    uint16_t least_depth = session->channel_zones.items[node->channel_zone].least_depth;
    for (uint32_t at = node->parent; at != NOWHERE && nodes[at].depth >= least_depth;
         at = nodes[at].parent) {
        if (nodes[at].channel_zone == node->channel_zone) {
            return false;
        }
    }
    return true;
}

static bool keep_node(struct session *session, uint32_t parent, uint32_t channel, uint32_t zone,
                      uint32_t zone_id)
{
    struct call_node node = {.parent = parent,
                             .channel_zone = find_or_add_channel_zone(session, channel, zone),
                             .zone_id = zone_id};
    if (node.channel_zone == NOWHERE || !VECTOR_MAKE_ROOM(&session->pool, session->nodes)) {
        return false;
    }
    if (parent == NOWHERE) {
        session->channels.items[channel].root = session->nodes.count;
    } else {
        node.depth = (uint16_t)(session->nodes.items[parent].depth + 1);
    }
    node.outermost = zone != OUTSIDE_ZONE && is_outermost(session, &node);
    struct channel_zone *channel_zone = &session->channel_zones.items[node.channel_zone];
    channel_zone->least_depth =
        node.depth < channel_zone->least_depth ? node.depth : channel_zone->least_depth;
    session->nodes.items[session->nodes.count++] = node;
    return true;
}

static bool define_root(struct session *session, uint32_t id, uint64_t channel,
                        struct failure *failure)
{
    if (!channel || channel > session->defined.channels) {
        return FAIL(failure, "node %u is the root of the unknown channel %" PRIu64, id, channel);
    }
    if (!session->full && session->channels.items[channel].root != NOWHERE) {
        return FAIL(failure, "node %u is a second root of channel %" PRIu64, id, channel);
    }
    session->full = session->full || !keep_node(session, NOWHERE, (uint32_t)channel, OUTSIDE_ZONE,
                                                (uint32_t)channel);
    return true;
}

static bool define_callee(struct session *session, uint32_t id, struct node_definition node,
                          struct failure *failure)
{
    if (node.parent >= id) {
        return FAIL(failure, "node %u has the parent %" PRIu64 ", which is not an earlier node", id,
                    node.parent);
    }
    if (!node.zone || node.zone > session->defined.zones) {
        return FAIL(failure, "node %u has the unknown zone %" PRIu64, id, node.zone);
    }
    if (session->full) {
        return true;
    }
    uint32_t parent = (uint32_t)node.parent;
    if (session->nodes.items[parent].depth >= MAX_NODE_DEPTH) {
        return FAIL(failure, "node %u is deeper than the limit of %d", id, MAX_NODE_DEPTH);
    }
    session->full = !keep_node(session, parent, session_channel_zone_of(session, parent)->channel,
                               session_zone(session, node.zone), (uint32_t)node.zone);
    return true;
}

bool session_define_nodes(struct session *session, const struct node_definitions *definitions,
                          struct failure *failure)
{
    for (size_t i = 0; i < definitions->nodes.count; i++) {
        uint64_t id = definitions->first_id + i;
        struct node_definition node = definitions->nodes.items[i];
        if (!check_id("node", id, session->defined.nodes, MAX_NODES, failure)) {
            return false;
        }
        if (id <= session->defined.nodes) {
            continue;
        }
        if (node.parent ? !define_callee(session, (uint32_t)id, node, failure)
                        : !define_root(session, (uint32_t)id, node.zone, failure)) {
            return false;
        }
        session->defined.nodes++;
    }
    return true;
}

static bool keep_counter(struct session *session, const char *name)
{
    const struct pool *pool = &session->pool;
    name = VECTOR_MAKE_ROOM(pool, session->counters) ? pool_copy_text(pool, name) : NULL;
    if (name) {
        session->counters.items[session->counters.count++] = (struct known_counter){.name = name};
    }
    return name != NULL;
}

bool session_define_counter(struct session *session, const struct counter_definition *definition,
                            struct failure *failure)
{
    if (!check_id("counter", definition->id, session->defined.counters, MAX_COUNTERS, failure)) {
        return false;
    }
    if (definition->id > session->defined.counters) {
        session->defined.counters++;
        session->full = session->full || !keep_counter(session, definition->name);
    }
    if (definition->id <= session->counters.count) {
        session->counters.items[definition->id - 1].unit = definition->unit;
    }
    return true;
}

bool session_define_own_rows(struct session *session)
{
    struct channel_definition overflow = {.name = identity_own_name(ZONE_OVERFLOW)};
    return keep_zone(session, (struct zone_definition){.kind = ZONE_OUTSIDE}) &&
           keep_zone(session, (struct zone_definition){.kind = ZONE_OVERFLOW}) &&
           keep_channel(session, overflow) && keep_node(session, NOWHERE, 0, OVERFLOW_ZONE, 0);
}

void session_forget_definitions(struct session *session)
{
    const struct pool *pool = &session->pool;
    for (uint32_t i = 0; i < session->zones.count; i++) {
        free_zone_texts(pool, &session->zones.items[i].definition);
    }
    for (uint32_t i = 0; i < session->channels.count; i++) {
        pool_free_text(pool, session->channels.items[i].definition.name);
    }
    for (uint32_t i = 0; i < session->counters.count; i++) {
        pool_free_text(pool, session->counters.items[i].name);
    }
    VECTOR_FREE(pool, session->zones);
    VECTOR_FREE(pool, session->channels);
    VECTOR_FREE(pool, session->nodes);
    VECTOR_FREE(pool, session->sparse_nodes);
    VECTOR_FREE(pool, session->channel_zones);
    VECTOR_FREE(pool, session->counters);
    key_index_free(&session->zone_of_key, pool);
    key_index_free(&session->zone_of_name, pool);
    key_index_free(&session->channel_zone_of_key, pool);
}
