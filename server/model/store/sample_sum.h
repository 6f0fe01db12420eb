/*
 * Sums one frame's samples by channel zone, with hier times, touching only the nodes that ran and
 * their callers. The sums live in the session's nodes and channel zones, so a session has one sum
 * at a time.
 */
#ifndef SERVER_MODEL_STORE_SAMPLE_SUM_H
#define SERVER_MODEL_STORE_SAMPLE_SUM_H

#include "server/model/store/capped.h"
#include "server/model/store/node_totals.h"

struct sample_sum {
    struct session *session;
    uint32_t first_node; /* every callee is listed before its caller */
    uint32_t first_channel_zone;
    uint32_t cell_count, sparse_cell_count;
    bool has_sparse;
};

static inline struct sample_sum sample_sum_begin(struct session *session)
{
    return (struct sample_sum){
        .session = session, .first_node = NOWHERE, .first_channel_zone = NOWHERE};
}

static inline void sample_sum_add(struct sample_sum *sum, uint32_t position, uint64_t self_ns,
                                  uint64_t calls)
{
    struct call_node *nodes = sum->session->nodes.items;
    struct call_node *node = &nodes[position];
    struct channel_zone *channel_zone = &sum->session->channel_zones.items[node->channel_zone];
    add_capped(&node->hier_in_sum_ns, self_ns);
    add_capped(&channel_zone->in_sum[QUANTITY_SELF], self_ns);
    add_capped(&channel_zone->in_sum[QUANTITY_CALLS], calls);
    if (node->listed) {
        return;
    }
    /* The node and its callers that are new go to the front of the list, innermost first. */
    node->listed = true;
    while (node->parent != NOWHERE && !nodes[node->parent].listed) {
        node->next = node->parent;
        node = &nodes[node->parent];
        node->listed = true;
    }
    node->next = sum->first_node;
    sum->first_node = position;
}

/* `sparse` counts the sparse measures from 0. A maximum has no sums, and is passed over. */
void sample_sum_add_sparse(struct sample_sum *sum, uint32_t position, size_t sparse,
                           uint64_t value);

/* Works out the hier times, and lists the channel zones that ran. */
void sample_sum_close(struct sample_sum *sum);

/* A closed sum of checked frame messages. */
struct sample_sum sample_sum_of_frame(struct session *session, const struct message_parts *parts);

/* These take a closed sum. */
void sample_sum_write_cells(const struct sample_sum *sum, struct cell *cells,
                            struct sparse_cell *sparse_cells);
void sample_sum_tell_observer(const struct sample_sum *sum);
void sample_sum_end(struct sample_sum *sum);

#endif
