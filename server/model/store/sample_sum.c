#include "server/model/store/sample_sum.h"

#include "server/model/store/identity.h"

static bool needs_upper_cell(const struct channel_zone *channel_zone)
{
    return (channel_zone->in_sum[0] | channel_zone->in_sum[1] | channel_zone->in_sum[2]) >
           UINT32_MAX;
}

static void add_to_channel(struct session *session, const struct channel_zone *root,
                           uint64_t hier_ns)
{
    struct known_channel *channel = &session->channels.items[root->channel];
    add_capped(&channel->total_ns, hier_ns);
    add_capped(&channel->outside_ns, root->zone == OUTSIDE_ZONE ? root->in_sum[QUANTITY_SELF] : 0);
}

void sample_sum_close(struct sample_sum *sum)
{
    struct call_node *nodes = sum->session->nodes.items;
    struct channel_zone *channel_zones = sum->session->channel_zones.items;
    uint32_t first_channel_zone = NOWHERE;
    uint32_t cell_count = 0;
    uint64_t all_bits = 0;
    for (uint32_t at = sum->first_node; at != NOWHERE; at = nodes[at].next) {
        struct call_node *node = &nodes[at];
        struct channel_zone *channel_zone = &channel_zones[node->channel_zone];
        uint64_t hier_ns = node->hier_in_sum_ns;
        node->hier_in_sum_ns = 0;
        node->listed = false;
        if (node->parent != NOWHERE) {
            add_capped(&nodes[node->parent].hier_in_sum_ns, hier_ns);
        } else if (sum->adds_to_channels) {
            add_to_channel(sum->session, channel_zone, hier_ns);
        }
        all_bits |= channel_zone->in_sum[QUANTITY_SELF] | channel_zone->in_sum[QUANTITY_CALLS];
        if (!channel_zone->listed) {
            cell_count++;
            channel_zone->listed = true;
            channel_zone->next = first_channel_zone;
            first_channel_zone = node->channel_zone;
        }
        if (node->outermost) {
            add_capped(&channel_zone->in_sum[QUANTITY_HIER], hier_ns);
        } else if (channel_zone->zone == OUTSIDE_ZONE) {
            channel_zone->in_sum[QUANTITY_HIER] = channel_zone->in_sum[QUANTITY_SELF];
        }
        all_bits |= channel_zone->in_sum[QUANTITY_HIER];
    }
    for (uint32_t at = first_channel_zone; all_bits > UINT32_MAX && at != NOWHERE;
         at = channel_zones[at].next) {
        cell_count += needs_upper_cell(&channel_zones[at]);
    }
    *sum = (struct sample_sum){sum->session, NOWHERE, first_channel_zone, cell_count, false};
}

struct sample_sum sample_sum_of_frame(struct session *session, const struct message_parts *parts)
{
    struct sample_sum sum = sample_sum_begin(session);
    const struct frame *frames = parts->items;
    for (size_t i = 0; i < parts->count; i++) {
        uint64_t id = 0;
        for (size_t k = 0; k < frames[i].measures.samples.count; k++) {
            const struct sample *sample = &frames[i].measures.samples.items[k];
            id += (uint64_t)sample->node_step;
            sample_sum_add(&sum, session_node(session, id), sample->self_ns, sample->calls);
        }
    }
    sample_sum_close(&sum);
    return sum;
}

static struct cell cell_of(uint32_t position, const struct channel_zone *channel_zone, int shift)
{
    const uint64_t *sums = channel_zone->in_sum;
    return (struct cell){
        position,
        {(uint32_t)(sums[0] >> shift), (uint32_t)(sums[1] >> shift), (uint32_t)(sums[2] >> shift)}};
}

void sample_sum_write_cells(const struct sample_sum *sum, struct cell *cells)
{
    const struct channel_zone *channel_zones = sum->session->channel_zones.items;
    for (uint32_t at = sum->first_channel_zone; at != NOWHERE; at = channel_zones[at].next) {
        *cells++ = cell_of(at, &channel_zones[at], 0);
        if (needs_upper_cell(&channel_zones[at])) {
            *cells++ = cell_of(at | CELL_UPPER, &channel_zones[at], 32);
        }
    }
}

void sample_sum_tell_observer(const struct sample_sum *sum)
{
    struct session *session = sum->session;
    const struct observer *observer = &session->model->observer;
    const struct channel_zone *channel_zones = session->channel_zones.items;
    for (uint32_t at = sum->first_channel_zone; observer->zone && at != NOWHERE;
         at = channel_zones[at].next) {
        const uint64_t *sums = channel_zones[at].in_sum;
        if (sums[0] | sums[1] | sums[2]) {
            struct known_zone *zone = &session->zones.items[channel_zones[at].zone];
            struct zone_info info = identity_info(zone);
            struct figures added = {.self_ns = as_real(sums[QUANTITY_SELF]),
                                    .hier_ns = as_real(sums[QUANTITY_HIER]),
                                    .calls = as_real(sums[QUANTITY_CALLS])};
            observer->zone(observer->context, &zone->observer_slot, session->hello.name, &info,
                           &added);
        }
    }
}

void sample_sum_end(struct sample_sum *sum)
{
    struct channel_zone *channel_zones = sum->session->channel_zones.items;
    for (uint32_t at = sum->first_channel_zone; at != NOWHERE; at = channel_zones[at].next) {
        memset(channel_zones[at].in_sum, 0, sizeof channel_zones[at].in_sum);
        channel_zones[at].listed = false;
    }
    sum->first_channel_zone = NOWHERE;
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
}

void node_totals_add(struct node_totals *into, const struct node_totals *from)
{
    for (size_t i = 0; i < NODE_SUMS; i++) {
        add_capped(&into->sums[i], from->sums[i]);
    }
    raise_to(&into->longest_ns, from->longest_ns);
    raise_to(&into->deepest, from->deepest);
}
