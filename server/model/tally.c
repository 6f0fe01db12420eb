#include "server/model/tally.h"

#include "server/model/identity.h"

static bool needs_upper_cell(const struct site *site)
{
    return (site->in_tally[0] | site->in_tally[1] | site->in_tally[2]) > UINT32_MAX;
}

static void add_to_channel(struct session *session, const struct site *root, uint64_t hier_ns)
{
    struct known_channel *channel = &session->channels.items[root->channel];
    add_capped(&channel->total_ns, hier_ns);
    add_capped(&channel->outside_ns,
               root->zone == OUTSIDE_ZONE ? root->in_tally[QUANTITY_SELF] : 0);
}

void tally_close(struct tally *tally)
{
    struct call_node *nodes = tally->session->nodes.items;
    struct site *sites = tally->session->sites.items;
    uint32_t first_site = NOWHERE;
    uint32_t cell_count = 0;
    uint64_t all_bits = 0;
    for (uint32_t at = tally->first_node; at != NOWHERE; at = nodes[at].next) {
        struct call_node *node = &nodes[at];
        struct site *site = &sites[node->site];
        uint64_t hier_ns = node->hier_in_tally_ns;
        node->hier_in_tally_ns = 0;
        node->listed = false;
        if (node->parent != NOWHERE) {
            add_capped(&nodes[node->parent].hier_in_tally_ns, hier_ns);
        } else if (tally->adds_to_channels) {
            add_to_channel(tally->session, site, hier_ns);
        }
        all_bits |= site->in_tally[QUANTITY_SELF] | site->in_tally[QUANTITY_CALLS];
        if (!site->listed) {
            cell_count++;
            site->listed = true;
            site->next = first_site;
            first_site = node->site;
        }
        if (node->outermost) {
            add_capped(&site->in_tally[QUANTITY_HIER], hier_ns);
        } else if (site->zone == OUTSIDE_ZONE) {
            site->in_tally[QUANTITY_HIER] = site->in_tally[QUANTITY_SELF];
        }
        all_bits |= site->in_tally[QUANTITY_HIER];
    }
    for (uint32_t at = first_site; all_bits > UINT32_MAX && at != NOWHERE; at = sites[at].next) {
        cell_count += needs_upper_cell(&sites[at]);
    }
    *tally = (struct tally){tally->session, NOWHERE, first_site, cell_count, false};
}

struct tally tally_of_frame(struct session *session, const struct parts *parts)
{
    struct tally tally = tally_begin(session);
    const struct frame *frames = parts->items;
    for (size_t i = 0; i < parts->count; i++) {
        uint64_t id = 0;
        for (size_t k = 0; k < frames[i].measures.samples.count; k++) {
            const struct sample *sample = &frames[i].measures.samples.items[k];
            id += (uint64_t)sample->node_step;
            tally_add(&tally, session_node(session, id), sample->self_ns, sample->calls);
        }
    }
    tally_close(&tally);
    return tally;
}

static struct cell cell_of(uint32_t position, const struct site *site, int shift)
{
    const uint64_t *sums = site->in_tally;
    return (struct cell){
        position,
        {(uint32_t)(sums[0] >> shift), (uint32_t)(sums[1] >> shift), (uint32_t)(sums[2] >> shift)}};
}

void tally_write_cells(const struct tally *tally, struct cell *cells)
{
    const struct site *sites = tally->session->sites.items;
    for (uint32_t at = tally->first_site; at != NOWHERE; at = sites[at].next) {
        *cells++ = cell_of(at, &sites[at], 0);
        if (needs_upper_cell(&sites[at])) {
            *cells++ = cell_of(at | CELL_UPPER, &sites[at], 32);
        }
    }
}

void tally_tell_observer(const struct tally *tally)
{
    struct session *session = tally->session;
    const struct observer *observer = &session->model->observer;
    const struct site *sites = session->sites.items;
    for (uint32_t at = tally->first_site; observer->zone && at != NOWHERE; at = sites[at].next) {
        const uint64_t *sums = sites[at].in_tally;
        if (sums[0] | sums[1] | sums[2]) {
            struct known_zone *zone = &session->zones.items[sites[at].zone];
            struct zone_info info = identity_info(zone);
            struct figures added = {.of = {as_real(sums[QUANTITY_SELF]),
                                           as_real(sums[QUANTITY_HIER]),
                                           as_real(sums[QUANTITY_CALLS])}};
            observer->zone(observer->context, &zone->observer_slot, session->hello.name, &info,
                           &added);
        }
    }
}

void tally_end(struct tally *tally)
{
    struct site *sites = tally->session->sites.items;
    for (uint32_t at = tally->first_site; at != NOWHERE; at = sites[at].next) {
        memset(sites[at].in_tally, 0, sizeof sites[at].in_tally);
        sites[at].listed = false;
    }
    tally->first_site = NOWHERE;
}
