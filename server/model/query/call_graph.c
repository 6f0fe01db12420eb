/* The selected zone's callers and callees. */
#include "server/model/query/steps.h"
#include "server/model/query/usual.h"

struct edge {
    uint32_t entry;
    const struct known_channel *channel; /* instead of the entry, where a channel is the caller */
    double figures[QUANTITY_COUNT];
    uint64_t lacking;
};

struct edge_list {
    bool of_callers;
    struct key_index of_key;
    VECTOR(struct edge) edges;
    struct node_row *nodes; /* for SCOPE_FRAME, else NULL */
};

static struct edge *find_edge(struct inquiry *inquiry, struct edge_list *list,
                              const struct choice *choice, uint32_t far_node)
{
    const struct channel_zone *channel_zone = session_channel_zone_of(choice->session, far_node);
    struct edge edge = {.entry = choice->entry_of_zone[channel_zone->zone]};
    if (channel_zone->zone == OUTSIDE_ZONE) {
        edge.channel = &choice->session->channels.items[channel_zone->channel];
    }
    if (!key_index_reserve(&list->of_key, &inquiry->scratch, 1) ||
        !VECTOR_MAKE_ROOM(&inquiry->scratch, list->edges)) {
        return NULL;
    }
    uint64_t key = edge.channel ? edge.channel->key : inquiry->entries.items[edge.entry].zone->key;
    uint32_t at = key_index_intern(&list->of_key, key, list->edges.count);
    if (at == list->edges.count) {
        list->edges.items[list->edges.count++] = edge;
    }
    return &list->edges.items[at];
}

/* Whether a call along the same edge is open further out, and so has this time already. */
static bool is_nested(const struct session *session, const uint32_t *nearest_call, uint32_t node)
{
    const struct call_node *nodes = session->nodes.items;
    uint32_t caller = nodes[node].parent;
    for (uint32_t at = nodes[node].outermost ? NOWHERE : nearest_call[caller]; at != NOWHERE;
         at = nearest_call[nodes[at].parent]) {
        if (nodes[at].channel_zone == nodes[node].channel_zone &&
            nodes[nodes[at].parent].channel_zone == nodes[caller].channel_zone) {
            return true;
        }
    }
    return false;
}

static bool add_edges(struct inquiry *inquiry, struct edge_list *list, const struct choice *choice)
{
    const struct session *session = choice->session;
    /* For each node, the nearest at or above it that was called along an edge of this list. */
    uint32_t *nearest_call = inquiry_scratch(inquiry, session->nodes.count, sizeof *nearest_call);
    if (!nearest_call) {
        return false;
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        uint32_t parent = session->nodes.items[i].parent;
        const struct node_in_scope *figures = &choice->nodes[i];
        double recursive = node_recursive_calls(figures);
        if (recursive > 0 && choice_entry(choice, i) == inquiry->selected) {
            struct edge *self = find_edge(inquiry, list, choice, i);
            if (!self) {
                return false;
            }
            self->figures[QUANTITY_CALLS] += recursive;
            self->lacking |= inquiry->entries.items[inquiry->selected].lacking;
        }
        nearest_call[i] = parent == NOWHERE ? NOWHERE : nearest_call[parent];
        if (parent == NOWHERE || inquiry->selected == OUTSIDE_ENTRY ||
            choice_entry(choice, list->of_callers ? i : parent) != inquiry->selected) {
            continue;
        }
        nearest_call[i] = i;
        /* An edge's usual also has the nodes that did not run in this frame. */
        if (list->nodes ? choice->channels[session_channel_zone_of(session, i)->channel]
                        : figures->hier_ns > 0 || figures->sums[NODE_CALLS] > 0) {
            struct edge *edge = find_edge(inquiry, list, choice, list->of_callers ? parent : i);
            if (!edge) {
                return false;
            }
            bool with_hier = !is_nested(session, nearest_call, i);
            if (list->nodes) {
                list->nodes[i] =
                    (struct node_row){(uint32_t)(edge - list->edges.items) + 1, with_hier};
            }
            choice_add_node(choice, i, with_hier, edge->figures, &edge->lacking);
            edge->figures[QUANTITY_CALLS] -= recursive;
        }
    }
    return true;
}

static struct edge_row *list_edges(struct inquiry *inquiry, bool of_callers, size_t *count)
{
    struct edge_list list = {.of_callers = of_callers,
                             .nodes =
                                 inquiry->query->scope == SCOPE_FRAME ? usual_open(inquiry) : NULL};
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        if (!add_edges(inquiry, &list, &inquiry->choices.items[i])) {
            return NULL;
        }
    }
    struct ranked *ranks = inquiry_ranks(inquiry, list.edges.count);
    struct edge_row *rows = inquiry_items(inquiry, list.edges.count, sizeof *rows);
    if (!ranks || !rows || !list.edges.count) {
        return ranks ? rows : NULL;
    }
    for (uint32_t i = 0; i < list.edges.count; i++) {
        const struct edge *edge = &list.edges.items[i];
        if (quantities_ran(edge->figures)) {
            const char *name = edge->channel ? edge->channel->definition.name
                                             : inquiry->entries.items[edge->entry].name;
            ranks[(*count)++] = ranking_item(edge->figures[QUANTITY_HIER], name, i);
        }
    }
    ranking_sort(ranks, ranks + *count, *count);
    const struct usual_row *usual =
        list.nodes ? usual_rows(inquiry, list.nodes, list.edges.count) : NULL;
    if (list.nodes && !usual) {
        return NULL;
    }
    double whole_ns = inquiry->entries.items[inquiry->selected].figures[QUANTITY_HIER];
    for (size_t i = 0; i < *count; i++) {
        const struct edge *edge = &list.edges.items[ranks[i].item];
        rows[i] = (struct edge_row){edge->channel ? catalog_channel_info(inquiry, edge->channel)
                                                  : catalog_info(inquiry, edge->entry),
                                    inquiry_figures_of(inquiry, edge->figures, edge->lacking),
                                    whole_ns > 0 ? edge->figures[QUANTITY_HIER] / whole_ns : 0,
                                    usual ? usual_excess(&usual[ranks[i].item])
                                          : (struct figures){.measured = 0}};
    }
    return rows;
}

bool answer_call_graph(struct inquiry *inquiry)
{
    struct answer *answer = inquiry->answer;
    if (inquiry->selected == NOWHERE) {
        return true;
    }
    answer->callers.items = list_edges(inquiry, true, &answer->callers.count);
    answer->callees.items = list_edges(inquiry, false, &answer->callees.count);
    return answer->callers.items && answer->callees.items;
}
