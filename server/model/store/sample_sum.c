#include "server/model/store/sample_sum.h"

#include "server/model/store/identity.h"

static bool needs_upper_cell(const struct channel_zone *channel_zone)
{
    return (channel_zone->in_sum[0] | channel_zone->in_sum[1] | channel_zone->in_sum[2]) >
           UINT32_MAX;
}

void sample_sum_add_sparse(struct sample_sum *sum, uint32_t position, size_t sparse, uint64_t value)
{
    struct session *session = sum->session;
    bool is_summed = value && MEASURES[FIRST_SPARSE_MEASURE + sparse].rule != BY_MAXIMUM;
    struct sparse_node *node = is_summed ? session_add_sparse_node(session, position) : NULL;
    if (node) {
        uint32_t channel_zone = session->nodes.items[position].channel_zone;
        sample_sum_add(sum, position, 0, 0);
        node->in_sum = sum->has_sparse = true;
        add_capped(&node->hier_in_sum[sparse], value);
        add_capped(&session->channel_zones.items[channel_zone].sparse_in_sum[sparse].self, value);
    }
}

/* As for time. Its callees are closed already. */
static void close_sparse_node(struct session *session, uint32_t position,
                              struct sparse_node *sparse)
{
    const struct call_node *node = &session->nodes.items[position];
    struct channel_zone *channel_zone = &session->channel_zones.items[node->channel_zone];
    struct sparse_node *parent =
        node->parent == NOWHERE ? NULL : session_sparse_node(session, node->parent);
    for (size_t i = 0; i < SPARSE_MEASURES; i++) {
        uint64_t hier = sparse->hier_in_sum[i];
        sparse->hier_in_sum[i] = 0;
        if (parent) {
            add_capped(&parent->hier_in_sum[i], hier);
            parent->in_sum = true;
        }
        if (node->outermost) {
            add_capped(&channel_zone->sparse_in_sum[i].hier, hier);
        } else if (channel_zone->zone == OUTSIDE_ZONE) {
            channel_zone->sparse_in_sum[i].hier = channel_zone->sparse_in_sum[i].self;
        }
    }
    sparse->in_sum = false;
    channel_zone->has_sparse = true;
}

/* Returns how many there are. With NULL it only counts them. */
static uint32_t list_sparse_cells(uint32_t position, const struct channel_zone *channel_zone,
                                  struct sparse_cell *cells)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < SPARSE_MEASURES; i++) {
        struct sparse_cell cell = {position, FIRST_SPARSE_MEASURE + i,
                                   channel_zone->sparse_in_sum[i].self,
                                   channel_zone->sparse_in_sum[i].hier};
        if (cells && (cell.self | cell.hier)) {
            cells[count] = cell;
        }
        count += (cell.self | cell.hier) != 0;
    }
    return count;
}

void sample_sum_close(struct sample_sum *sum)
{
    struct call_node *nodes = sum->session->nodes.items;
    struct channel_zone *channel_zones = sum->session->channel_zones.items;
    uint32_t first_channel_zone = NOWHERE;
    uint32_t cell_count = 0;
    uint32_t sparse_cell_count = 0;
    uint64_t all_bits = 0;
    for (uint32_t at = sum->first_node; at != NOWHERE; at = nodes[at].next) {
        struct call_node *node = &nodes[at];
        struct channel_zone *channel_zone = &channel_zones[node->channel_zone];
        uint64_t hier_ns = node->hier_in_sum_ns;
        node->hier_in_sum_ns = 0;
        node->listed = false;
        if (node->parent != NOWHERE) {
            add_capped(&nodes[node->parent].hier_in_sum_ns, hier_ns);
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
        struct sparse_node *sparse = sum->has_sparse ? session_sparse_node(sum->session, at) : NULL;
        if (sparse && sparse->in_sum) {
            sparse_cell_count -=
                channel_zone->has_sparse ? list_sparse_cells(0, channel_zone, NULL) : 0;
            close_sparse_node(sum->session, at, sparse);
            sparse_cell_count += list_sparse_cells(0, channel_zone, NULL);
        }
    }
    for (uint32_t at = first_channel_zone; all_bits > UINT32_MAX && at != NOWHERE;
         at = channel_zones[at].next) {
        cell_count += needs_upper_cell(&channel_zones[at]);
    }
    *sum = (struct sample_sum){.session = sum->session,
                               .first_node = NOWHERE,
                               .first_channel_zone = first_channel_zone,
                               .cell_count = cell_count,
                               .sparse_cell_count = sparse_cell_count};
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
        for (size_t k = 0; k < frames[i].measures.further.count; k++) {
            const struct further_value *further = &frames[i].measures.further.items[k];
            if (measure_is_sparse(further->measure)) {
                sample_sum_add_sparse(&sum, session_node(session, further->node),
                                      further->measure - FIRST_SPARSE_MEASURE, further->value);
            }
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

void sample_sum_write_cells(const struct sample_sum *sum, struct cell *cells,
                            struct sparse_cell *sparse_cells)
{
    const struct channel_zone *channel_zones = sum->session->channel_zones.items;
    for (uint32_t at = sum->first_channel_zone; at != NOWHERE; at = channel_zones[at].next) {
        *cells++ = cell_of(at, &channel_zones[at], 0);
        if (needs_upper_cell(&channel_zones[at])) {
            *cells++ = cell_of(at | CELL_UPPER, &channel_zones[at], 32);
        }
        if (channel_zones[at].has_sparse) {
            sparse_cells += list_sparse_cells(at, &channel_zones[at], sparse_cells);
        }
    }
}

/* Its CPU time is below 0 where blocked time comes after the self time that it is a part of. */
static struct figures figures_in_sum(const struct session *session,
                                     const struct channel_zone *channel_zone)
{
    uint64_t declared = session->channels.items[channel_zone->channel].definition.measured;
    struct figures figures = {.measured = measures_known(declared) & ~SAMPLE_MEASURES};
    for (size_t i = 0; i < BASIC_QUANTITIES; i++) {
        figures.of[i] = as_real(channel_zone->in_sum[i]);
    }
    for (size_t i = 0; channel_zone->has_sparse && i < SPARSE_MEASURES; i++) {
        figures.of[QUANTITY_OF(FIRST_SPARSE_MEASURE + i)] =
            as_real(channel_zone->sparse_in_sum[i].self);
        figures.of[HIER_QUANTITY_OF(FIRST_SPARSE_MEASURE + i)] =
            as_real(channel_zone->sparse_in_sum[i].hier);
    }
    figures_complete(&figures);
    return figures;
}

void sample_sum_tell_observer(const struct sample_sum *sum)
{
    struct session *session = sum->session;
    const struct observer *observer = &session->model->observer;
    const struct channel_zone *channel_zones = session->channel_zones.items;
    for (uint32_t at = sum->first_channel_zone; observer->zone && at != NOWHERE;
         at = channel_zones[at].next) {
        const uint64_t *sums = channel_zones[at].in_sum;
        if ((sums[0] | sums[1] | sums[2]) || channel_zones[at].has_sparse) {
            struct known_zone *zone = &session->zones.items[channel_zones[at].zone];
            struct zone_info info = identity_info(zone);
            struct figures added = figures_in_sum(session, &channel_zones[at]);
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
        if (channel_zones[at].has_sparse) {
            memset(channel_zones[at].sparse_in_sum, 0, sizeof channel_zones[at].sparse_in_sum);
            channel_zones[at].has_sparse = false;
        }
    }
    sum->first_channel_zone = NOWHERE;
}
