/* All that a session has given an id, with its whole-run totals. An id is an index plus one. */
#ifndef CLIENT_SEND_CATALOG_H
#define CLIENT_SEND_CATALOG_H

#include "client/base/array.h"
#include "client/base/names.h"
#include "client/base/order.h"

#include <assert.h>

/* What was measured for a node, in a frame or in the whole run. Times are in ns. */
struct node_values {
    uint64_t of[MEASURE_COUNT];
    uint64_t recursive_calls;
    uint64_t deepest;
};

/* There can be a million, of which few have further measures. */
struct catalog_node {
    uint32_t parent;
    uint32_t zone; /* for a root, its channel */
    uint64_t totals[FIRST_FURTHER_MEASURE];
    uint64_t recursive_calls;
    uint32_t deepest;
    uint32_t further; /* the number of its totals in the catalog's `further`, from 1, or 0 */
};

struct catalog_channel {
    struct channel_definition definition;
    uint64_t version; /* the catalog's when it last changed */
    struct series_total own_frames;
};

/* Of a function on demand. */
struct catalog_switch {
    uint64_t version; /* the catalog's when it last changed */
    uint64_t since_ticks, since_ns;
    bool is_off;
};

struct catalog_counter {
    const struct name *name;
    struct counter_sample total;
    struct counter_sample frame; /* its `counter` is 0 unless it was set in the running frame */
    uint64_t set_at;
};

struct catalog {
    struct buffer zones; /* const struct zone_definition * */
    struct buffer nodes;
    struct buffer further; /* uint64_t[MEASURE_COUNT] */
    struct buffer channels;
    struct buffer counters;
    struct buffer switches; /* by zone, as far as any has one */
    uint64_t version;
    uint64_t moves; /* how often totals have left a node, which only a snapshot can say */
};

void catalog_init(struct catalog *catalog);
void catalog_release(struct catalog *catalog);

/* Each returns an id, or 0 when memory has run out. A node with no parent is a new channel. */
uint32_t catalog_add_node(struct catalog *catalog, uint32_t parent, struct name *name);
uint32_t catalog_add_child(struct catalog *catalog, uint32_t parent, uint32_t zone);
uint32_t catalog_zone_id(struct catalog *catalog, struct name *name);
uint32_t catalog_counter_id(struct catalog *catalog, struct name *name);

/* Where there is no memory for a node's further totals, it clears those values too. */
void catalog_add_values(struct catalog *catalog, uint32_t id, struct node_values *values);
struct node_values catalog_totals(const struct catalog *catalog, uint32_t id);
/* Also clears them. False if they were all 0. */
bool catalog_take_totals(struct catalog *catalog, uint32_t id, struct node_values *values);

/* False when memory has run out. */
bool catalog_switch_zone(struct catalog *catalog, struct name *name, bool is_off,
                         uint64_t since_ticks, uint64_t since_ns);

static inline struct catalog_switch catalog_switch_of(const struct catalog *catalog, uint32_t zone)
{
    return zone <= COUNT(struct catalog_switch, catalog->switches)
               ? ITEMS(struct catalog_switch, catalog->switches)[zone - 1]
               : (struct catalog_switch){0};
}

static inline struct catalog_node *catalog_node(const struct catalog *catalog, uint32_t id)
{
    assert(id > 0 && id <= COUNT(struct catalog_node, catalog->nodes));
    return ITEMS(struct catalog_node, catalog->nodes) + id - 1;
}

static inline void catalog_add_sample(struct catalog *catalog, uint32_t id, struct sample sample)
{
    uint64_t *totals = catalog_node(catalog, id)->totals;
    totals[MEASURE_SELF] += sample.self_ns;
    totals[MEASURE_CALLS] += sample.calls;
    totals[MEASURE_LONGEST] = larger(totals[MEASURE_LONGEST], sample.longest_ns);
}

static inline struct catalog_channel *catalog_channel_of(const struct catalog *catalog,
                                                         uint32_t root_node)
{
    return ITEMS(struct catalog_channel, catalog->channels) +
           catalog_node(catalog, root_node)->zone - 1;
}

#endif
