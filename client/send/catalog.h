/* All that a session has given an id, with its whole-run totals. An id is an index plus one. */
#ifndef CLIENT_SEND_CATALOG_H
#define CLIENT_SEND_CATALOG_H

#include "client/base/array.h"
#include "client/base/names.h"

#include <assert.h>

struct node_figures {
    uint64_t self_ns;
    uint64_t calls;
    uint64_t longest_ns;
    uint64_t recursive_calls;
    uint64_t deepest;
};

struct catalog_node {
    uint32_t parent;
    uint32_t zone; /* for a root, its channel */
    struct node_figures total;
};

struct catalog_channel {
    struct channel_definition definition;
    uint64_t version; /* the catalog's when it last changed */
    struct series_total own_frames;
};

struct catalog_counter {
    const char *name;
    struct counter_sample total;
    struct counter_sample frame; /* its `counter` is 0 unless it was set in the running frame */
    uint64_t set_at;
};

struct catalog {
    struct buffer zones; /* const struct zone_definition * */
    struct buffer nodes;
    struct buffer channels;
    struct buffer counters;
    uint64_t version;
};

void catalog_init(struct catalog *catalog);
void catalog_release(struct catalog *catalog);

/* Each returns an id, or 0 when memory has run out. A node with no parent is a new channel. */
uint32_t catalog_add_node(struct catalog *catalog, uint32_t parent, struct name *name);
uint32_t catalog_counter_id(struct catalog *catalog, struct name *name);

static inline struct catalog_node *catalog_node(const struct catalog *catalog, uint32_t id)
{
    assert(id > 0 && id <= COUNT(struct catalog_node, catalog->nodes));
    return ITEMS(struct catalog_node, catalog->nodes) + id - 1;
}

static inline struct catalog_channel *catalog_channel_of(const struct catalog *catalog,
                                                         uint32_t root_node)
{
    return ITEMS(struct catalog_channel, catalog->channels) +
           catalog_node(catalog, root_node)->zone - 1;
}

#endif
