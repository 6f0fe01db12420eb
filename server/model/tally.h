/*
 * Sums one frame's samples by site, with hier times, touching only the nodes that ran and their
 * callers. The sums live in the session's nodes and sites, so a session has one tally at a time.
 */
#ifndef SERVER_MODEL_TALLY_H
#define SERVER_MODEL_TALLY_H

#include "server/model/capped.h"
#include "server/model/session.h"

struct tally {
    struct session *session;
    uint32_t first_node; /* every callee is listed before its caller */
    uint32_t first_site;
    uint32_t cell_count;
    bool adds_to_channels; /* their totals, when it is closed */
};

static inline struct tally tally_begin(struct session *session)
{
    return (struct tally){session, NOWHERE, NOWHERE, 0, false};
}

static inline void tally_add(struct tally *tally, uint32_t position, uint64_t self_ns,
                             uint64_t calls)
{
    struct call_node *nodes = tally->session->nodes.items;
    struct call_node *node = &nodes[position];
    struct site *site = &tally->session->sites.items[node->site];
    add_capped(&node->hier_in_tally_ns, self_ns);
    add_capped(&site->in_tally[QUANTITY_SELF], self_ns);
    add_capped(&site->in_tally[QUANTITY_CALLS], calls);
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
    node->next = tally->first_node;
    tally->first_node = position;
}

/* Works out the hier times, and lists the sites that ran. */
void tally_close(struct tally *tally);

/* A closed tally of checked frame messages. */
struct tally tally_of_frame(struct session *session, const struct parts *parts);

/* These take a closed tally. */
void tally_write_cells(const struct tally *tally, struct cell *cells);
void tally_tell_observer(const struct tally *tally);
void tally_end(struct tally *tally);

#endif
