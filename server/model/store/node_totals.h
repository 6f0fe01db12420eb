/* A node's totals and averages as one list, whether or not it has a sparse node. */
#ifndef SERVER_MODEL_STORE_NODE_TOTALS_H
#define SERVER_MODEL_STORE_NODE_TOTALS_H

#include "server/model/store/state.h"

#include <string.h>

/* NULL where it has none. It lasts until the next is added. */
static inline struct sparse_node *session_sparse_node(const struct session *session,
                                                      uint32_t position)
{
    uint32_t place = session->nodes.items[position].sparse;
    return place ? &session->sparse_nodes.items[place - 1] : NULL;
}

/* Gives the node and its callers one where they have none. NULL once memory has run out. */
struct sparse_node *session_add_sparse_node(struct session *session, uint32_t position);

/*
 * Once many have been added, puts the sparse nodes in their nodes' order. Queries go through the
 * nodes in that order, and would otherwise miss the cache at each.
 */
void session_order_sparse_nodes(struct session *session);

/* `sparse` counts the sparse measures from 0. */
static inline void sparse_total_add(uint64_t *totals, size_t sparse, uint64_t value)
{
    measure_combine((enum measure)(FIRST_SPARSE_MEASURE + sparse), &totals[sparse], value);
    totals[sparse] = lesser(totals[sparse], MAX_TIME_NS);
}

static inline struct node_totals session_node_totals(const struct session *session,
                                                     uint32_t position)
{
    const struct call_node *node = &session->nodes.items[position];
    const struct sparse_node *sparse = session_sparse_node(session, position);
    struct node_totals totals = {.longest_ns = node->totals.longest_ns,
                                 .deepest = node->totals.deepest};
    memcpy(totals.sums, node->totals.sums, sizeof node->totals.sums);
    if (sparse) {
        memcpy(totals.sums + NODE_FIRST_SPARSE, sparse->totals, sizeof sparse->totals);
    }
    return totals;
}

void session_set_node_totals(struct session *session, uint32_t position,
                             const struct node_totals *totals);

/* As they are now. `decay` is that of the node's series. */
static inline void session_node_averages(const struct session *session, uint32_t position,
                                         const struct decay *decay, size_t speed,
                                         double averages[NODE_SUMS])
{
    const struct call_node *node = &session->nodes.items[position];
    const struct sparse_node *sparse = session_sparse_node(session, position);
    double scale = decay_scale(decay, node->epoch, speed);
    for (size_t i = 0; i < NODE_FIRST_SPARSE; i++) {
        averages[i] = node->smoothed[i].at[speed] * scale;
    }
    scale = sparse ? decay_scale(decay, sparse->epoch, speed) : 0;
    for (size_t i = 0; i < SPARSE_MEASURES; i++) {
        averages[NODE_FIRST_SPARSE + i] = sparse ? sparse->smoothed[i].at[speed] * scale : 0;
    }
}

/* Adds checked measures to totals that stand at the nodes' positions. */
void node_totals_add_measures(const struct session *session, const struct measures *measures,
                              struct node_totals *totals);

void node_totals_add(struct node_totals *into, const struct node_totals *from);

/* So that their further values fit in one message. */
enum { NODES_IN_A_PART = MAX_SAMPLES_PER_MESSAGE / SPARSE_MEASURES };

/* Lists that many nodes from `first`: of those totals, or with NULL of the session's own. */
void node_totals_list(const struct session *session, const struct node_totals *of_nodes,
                      uint32_t first, struct measures *measures);

#endif
