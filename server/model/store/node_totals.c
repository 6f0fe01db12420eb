#include "server/model/store/node_totals.h"

/* A figure that lacks a part would be wrong, so from here on all of them are absent. */
static void give_up_sparse(struct session *session)
{
    session->lost_sparse = true;
    session->unkept++;
    for (uint32_t i = 0; i < session->channels.count; i++) {
        session->channels.items[i].definition.measured = 0;
    }
}

struct sparse_node *session_add_sparse_node(struct session *session, uint32_t position)
{
    struct call_node *nodes = session->nodes.items;
    for (uint32_t at = position; !session->lost_sparse && at != NOWHERE && !nodes[at].sparse;
         at = nodes[at].parent) {
        if (VECTOR_MAKE_ROOM(&session->pool, session->sparse_nodes)) {
            session->sparse_nodes.items[session->sparse_nodes.count++] = (struct sparse_node){0};
            nodes[at].sparse = session->sparse_nodes.count;
        } else {
            give_up_sparse(session);
        }
    }
    return session->lost_sparse ? NULL : session_sparse_node(session, position);
}

void session_order_sparse_nodes(struct session *session)
{
    uint32_t count = session->sparse_nodes.count;
    uint32_t *targets = count - session->ordered_sparse_nodes > count / 32 + 1024
                            ? arena_array(&session->model->scratch, count, sizeof *targets)
                            : NULL;
    if (!targets) {
        return;
    }
    uint32_t next = 0;
    for (struct call_node *node = session->nodes.items; next < count; node++) {
        assert(node < session->nodes.items + session->nodes.count);
        if (node->sparse) {
            targets[node->sparse - 1] = next;
            node->sparse = ++next;
        }
    }
    struct sparse_node *items = session->sparse_nodes.items;
    for (uint32_t i = 0; i < count; i++) {
        while (targets[i] != i) {
            uint32_t target = targets[i];
            struct sparse_node displaced = items[target];
            items[target] = items[i];
            items[i] = displaced;
            targets[i] = targets[target];
            targets[target] = target;
        }
    }
    session->ordered_sparse_nodes = count;
}

void session_set_node_totals(struct session *session, uint32_t position,
                             const struct node_totals *totals)
{
    struct call_node *node = &session->nodes.items[position];
    node->totals.longest_ns = totals->longest_ns;
    node->totals.deepest = totals->deepest;
    memcpy(node->totals.sums, totals->sums, sizeof node->totals.sums);
    uint64_t any = node->sparse;
    for (size_t i = NODE_FIRST_SPARSE; i < NODE_SUMS; i++) {
        any |= totals->sums[i];
    }
    struct sparse_node *sparse = any ? session_add_sparse_node(session, position) : NULL;
    if (sparse) {
        memcpy(sparse->totals, totals->sums + NODE_FIRST_SPARSE, sizeof sparse->totals);
    }
}

void node_totals_add_measures(const struct session *session, const struct measures *measures,
                              struct node_totals *totals)
{
    const struct sample *samples = measures->samples.items;
    const size_t count = measures->samples.count;
    uint64_t id = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &samples[i];
        id += (uint64_t)sample->node_step;
        struct node_totals *node = &totals[session_node(session, id)];
        add_capped(&node->sums[NODE_SELF], sample->self_ns);
        add_capped(&node->sums[NODE_CALLS], sample->calls);
        raise_to(&node->longest_ns, sample->longest_ns);
    }
    for (size_t i = 0; i < measures->recursions.count; i++) {
        const struct recursion *recursion = &measures->recursions.items[i];
        struct node_totals *node = &totals[session_node(session, recursion->node)];
        add_capped(&node->sums[NODE_RECURSIVE_CALLS], recursion->calls);
        raise_to(&node->deepest, recursion->deepest);
    }
    for (size_t i = 0; i < measures->further.count; i++) {
        const struct further_value *further = &measures->further.items[i];
        if (measure_is_sparse(further->measure)) {
            sparse_total_add(totals[session_node(session, further->node)].sums + NODE_FIRST_SPARSE,
                             further->measure - FIRST_SPARSE_MEASURE, further->value);
        }
    }
}

void node_totals_add(struct node_totals *into, const struct node_totals *from)
{
    for (size_t i = 0; i < NODE_FIRST_SPARSE; i++) {
        add_capped(&into->sums[i], from->sums[i]);
    }
    for (size_t i = 0; i < SPARSE_MEASURES; i++) {
        sparse_total_add(into->sums + NODE_FIRST_SPARSE, i, from->sums[NODE_FIRST_SPARSE + i]);
    }
    raise_to(&into->longest_ns, from->longest_ns);
    raise_to(&into->deepest, from->deepest);
}

void node_totals_list(const struct session *session, const struct node_totals *of_nodes,
                      uint32_t first, struct measures *measures)
{
    measures->samples.count = measures->recursions.count = measures->further.count = 0;
    int64_t previous = 0;
    for (uint32_t i = first; i < session->nodes.count && i - first < NODES_IN_A_PART; i++) {
        struct node_totals totals = of_nodes ? of_nodes[i] : session_node_totals(session, i);
        /* The last id was defined after memory ran out, so its time goes to (overflow) again. */
        uint32_t id = i ? i : session->defined.nodes;
        if (totals.sums[NODE_SELF] || totals.sums[NODE_CALLS] || totals.longest_ns) {
            measures->samples.items[measures->samples.count++] = (struct sample){
                id - previous, totals.sums[NODE_SELF], totals.sums[NODE_CALLS], totals.longest_ns};
            previous = id;
        }
        if (totals.sums[NODE_RECURSIVE_CALLS] || totals.deepest) {
            measures->recursions.items[measures->recursions.count++] =
                (struct recursion){id, totals.sums[NODE_RECURSIVE_CALLS], totals.deepest};
        }
        uint64_t values[MEASURE_COUNT] = {0};
        memcpy(values + FIRST_SPARSE_MEASURE, totals.sums + NODE_FIRST_SPARSE,
               SPARSE_MEASURES * sizeof *values);
        measures_add_further(measures, id, values);
    }
}
