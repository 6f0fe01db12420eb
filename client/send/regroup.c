#include "client/send/regroup.h"

#include "client/fold/unwind.h"
#include "client/os/lock.h"
#include "client/os/memory.h"

struct regrouping {
    struct sender *sender;
    struct catalog *catalog;
    bool ok;
    /* Nodes by their parent and zone, with room for all that can be added. */
    uint32_t *children;
    size_t slot_mask;
};

static void note_switch(void *context, struct function_switch change)
{
    struct regrouping *regrouping = context;
    uint64_t since_ns =
        change.since_ticks && !change.is_off
            ? larger(sender_time_ns(regrouping->sender, change.since_ticks), SINCE_BEFORE_THE_FORK)
            : 0;
    since_ns =
        since_ns && change.was_watched ? larger(since_ns, regrouping->sender->cut_ns) : since_ns;
    regrouping->ok &= catalog_switch_zone(regrouping->catalog, change.name, change.is_off,
                                          change.since_ticks, since_ns);
}

static uint32_t *child_slot(const struct regrouping *regrouping, uint32_t parent, uint32_t zone)
{
    size_t mask = regrouping->slot_mask;
    for (size_t at = hash_word((uint64_t)parent << 32 | zone) & mask;; at = (at + 1) & mask) {
        uint32_t id = regrouping->children[at];
        if (id == 0 || (catalog_node(regrouping->catalog, id)->parent == parent &&
                        catalog_node(regrouping->catalog, id)->zone == zone)) {
            return &regrouping->children[at];
        }
    }
}

/* The node, with the flags of an intake's, for a call that is at `old` and now under `parent`. */
static uint32_t place(struct regrouping *regrouping, uint32_t old, uint32_t parent, uint32_t zone)
{
    struct catalog *catalog = regrouping->catalog;
    uint32_t caller = parent & PATH_NODE_MASK;
    if (zone == 0 || catalog_switch_of(catalog, zone).is_off) {
        return caller | PATH_IS_LEFT_OUT;
    }
    if ((parent & PATH_IS_LEFT_OUT) && catalog_node(catalog, caller)->parent &&
        catalog_node(catalog, caller)->zone == zone) {
        return caller | PATH_RECURSES;
    }
    if (old == (old & PATH_NODE_MASK) && catalog_node(catalog, old)->parent == caller) {
        return old;
    }
    uint32_t *slot = child_slot(regrouping, caller, zone);
    *slot = *slot ? *slot : catalog_add_child(catalog, caller, zone);
    regrouping->ok &= *slot != 0;
    return *slot ? *slot : caller | PATH_IS_LEFT_OUT;
}

static void move_totals(struct regrouping *regrouping, uint32_t *places, uint32_t count)
{
    struct catalog *catalog = regrouping->catalog;
    for (uint32_t id = 1; id <= count && regrouping->ok; id++) {
        struct catalog_node node = *catalog_node(catalog, id);
        places[id] = node.parent ? place(regrouping, id, places[node.parent], node.zone) : id;
        struct node_values values;
        if (places[id] != id && regrouping->ok && catalog_take_totals(catalog, id, &values)) {
            if (places[id] & ~(uint32_t)PATH_NODE_MASK) {
                intake_adjust_values(&values, places[id]);
            }
            catalog_add_values(catalog, places[id] & PATH_NODE_MASK, &values);
        }
    }
}

static void move_paths(struct regrouping *regrouping, struct intake *intake)
{
    uint32_t *nodes = ITEMS(uint32_t, intake->nodes);
    size_t count = COUNT(struct path_origin, intake->origins);
    size_t first = COUNT(uint32_t, intake->nodes) - count;
    for (size_t i = 0; i < count && regrouping->ok; i++) {
        struct path_origin origin = ITEMS(struct path_origin, intake->origins)[i];
        if (origin.parent != NO_PATH) {
            struct name *name = intake_name(origin.key);
            uint32_t zone = name ? catalog_zone_id(regrouping->catalog, name) : 0;
            nodes[first + i] = place(regrouping, nodes[first + i], nodes[origin.parent - 1], zone);
        }
    }
}

static void move_all(struct regrouping *regrouping)
{
    struct intake *intakes = ITEMS(struct intake, regrouping->sender->intakes);
    size_t intake_count = COUNT(struct intake, regrouping->sender->intakes);
    uint32_t count = (uint32_t)COUNT(struct catalog_node, regrouping->catalog->nodes);
    size_t most = 2 * (size_t)count + 1;
    for (size_t i = 0; i < intake_count; i++) {
        most += COUNT(struct path_origin, intakes[i].origins);
    }
    regrouping->slot_mask = (size_t)(UINT64_MAX >> __builtin_clzll(most + most / 2));
    size_t slots = regrouping->slot_mask + 1;
    size_t size = (slots + count + 1) * sizeof(uint32_t);
    if (!(regrouping->children = os_map(size))) {
        regrouping->ok = false;
        return;
    }
    for (uint32_t id = 1; id <= count; id++) {
        const struct catalog_node *node = catalog_node(regrouping->catalog, id);
        *child_slot(regrouping, node->parent, node->zone) = id;
    }
    uint64_t moves = regrouping->catalog->moves;
    move_totals(regrouping, regrouping->children + slots, count);
    if (regrouping->catalog->moves != moves) {
        live_bytes_move(&regrouping->sender->live, regrouping->children + slots, count);
    }
    for (size_t i = 0; i < intake_count; i++) {
        move_paths(regrouping, &intakes[i]);
    }
    os_unmap(regrouping->children, size);
}

void session_regroup(struct sender *sender)
{
    const struct switching *switching = functions_switching();
    uint32_t version =
        switching ? atomic_load_explicit(&switching->version, memory_order_acquire) : 0;
    if (!switching || version == sender->switching_version) {
        return;
    }
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        if (channel) {
            os_lock(&channel->lock);
            unwind_drop_left_out(&channel->fold);
            os_unlock(&channel->lock);
        }
    }
    struct regrouping regrouping = {sender, &sender->catalog, .ok = true};
    switching->list(note_switch, &regrouping);
    move_all(&regrouping);
    sender->switching_version = regrouping.ok ? version : sender->switching_version;
}
