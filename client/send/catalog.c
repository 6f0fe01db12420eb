#include "client/send/catalog.h"

#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/os/memory.h"

#include <string.h>

void catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){MAPPED_BUFFER, MAPPED_BUFFER, MAPPED_BUFFER,
                                MAPPED_BUFFER, MAPPED_BUFFER, .switches = MAPPED_BUFFER};
}

void catalog_release(struct catalog *catalog)
{
    buffer_release(&catalog->zones);
    buffer_release(&catalog->nodes);
    buffer_release(&catalog->further);
    buffer_release(&catalog->channels);
    buffer_release(&catalog->counters);
    buffer_release(&catalog->switches);
}

uint32_t catalog_zone_id(struct catalog *catalog, struct name *name)
{
    const struct zone_definition *zone = &name->definition;
    if (zone->id == 0 && buffer_append(&catalog->zones, &zone, sizeof(void *))) {
        name->definition.id = (uint32_t)COUNT(void *, catalog->zones);
    }
    return zone->id;
}

bool catalog_switch_zone(struct catalog *catalog, struct name *name, bool is_off,
                         uint64_t since_ticks, uint64_t since_ns)
{
    uint32_t zone = catalog_zone_id(catalog, name);
    if (zone == 0) {
        return false;
    }
    struct catalog_switch old = catalog_switch_of(catalog, zone);
    if (old.is_off == is_off && old.since_ticks == since_ticks) {
        return true;
    }
    while (COUNT(struct catalog_switch, catalog->switches) < zone) {
        if (!buffer_append(&catalog->switches, &(struct catalog_switch){0}, sizeof old)) {
            return false;
        }
    }
    ITEMS(struct catalog_switch, catalog->switches)
    [zone - 1] = (struct catalog_switch){++catalog->version, since_ticks, since_ns, is_off};
    return true;
}

static uint32_t add_channel(struct catalog *catalog, const struct name *name)
{
    uint32_t id = (uint32_t)COUNT(struct catalog_channel, catalog->channels) + 1;
    struct catalog_channel channel = {.definition = {.id = id, .name = name->definition.name},
                                      .version = ++catalog->version};
    return buffer_append(&catalog->channels, &channel, sizeof channel) ? id : 0;
}

uint32_t catalog_add_child(struct catalog *catalog, uint32_t parent, uint32_t zone)
{
    struct catalog_node node = {.parent = parent, .zone = zone};
    return zone != 0 && buffer_append(&catalog->nodes, &node, sizeof node)
               ? (uint32_t)COUNT(struct catalog_node, catalog->nodes)
               : 0;
}

uint32_t catalog_add_node(struct catalog *catalog, uint32_t parent, struct name *name)
{
    if (!buffer_reserve(&catalog->nodes, sizeof(struct catalog_node))) {
        return 0;
    }
    return catalog_add_child(catalog, parent,
                             parent ? catalog_zone_id(catalog, name) : add_channel(catalog, name));
}

uint32_t catalog_counter_id(struct catalog *catalog, struct name *name)
{
    struct catalog_counter counter = {.name = name};
    if (name->definition.id == 0 && buffer_append(&catalog->counters, &counter, sizeof counter)) {
        name->definition.id = (uint32_t)COUNT(struct catalog_counter, catalog->counters);
    }
    return name->definition.id;
}

static uint64_t *further_totals(const struct catalog *catalog, const struct catalog_node *node)
{
    return ITEMS(uint64_t, catalog->further) + (size_t)(node->further - 1) * MEASURE_COUNT;
}

static bool has_further_totals(struct catalog *catalog, struct catalog_node *node)
{
    const uint64_t zeroes[MEASURE_COUNT] = {0};
    if (!node->further && buffer_append(&catalog->further, zeroes, sizeof zeroes)) {
        node->further = (uint32_t)(catalog->further.size / sizeof zeroes);
    }
    return node->further;
}

void catalog_add_values(struct catalog *catalog, uint32_t id, struct node_values *values)
{
    struct catalog_node *node = catalog_node(catalog, id);
    for (unsigned measure = 0; measure < MEASURE_COUNT; measure++) {
        if (measure < FIRST_FURTHER_MEASURE) {
            measure_combine(measure, &node->totals[measure], values->of[measure]);
        } else if (values->of[measure] && has_further_totals(catalog, node)) {
            measure_combine(measure, &further_totals(catalog, node)[measure], values->of[measure]);
        } else if (values->of[measure]) {
            problem_add(PROBLEM_OUT_OF_MEMORY, 1);
            values->of[measure] = 0;
        }
    }
    node->recursive_calls += values->recursive_calls;
    node->deepest = (uint32_t)larger(node->deepest, values->deepest);
}

struct node_values catalog_totals(const struct catalog *catalog, uint32_t id)
{
    const struct catalog_node *node = catalog_node(catalog, id);
    struct node_values values = {.recursive_calls = node->recursive_calls,
                                 .deepest = node->deepest};
    for (unsigned measure = 0; measure < MEASURE_COUNT; measure++) {
        values.of[measure] = measure < FIRST_FURTHER_MEASURE ? node->totals[measure]
                             : node->further ? further_totals(catalog, node)[measure]
                                             : 0;
    }
    return values;
}

bool catalog_take_totals(struct catalog *catalog, uint32_t id, struct node_values *values)
{
    struct catalog_node *node = catalog_node(catalog, id);
    *values = catalog_totals(catalog, id);
    if (node->further) {
        memset(further_totals(catalog, node), 0, MEASURE_COUNT * sizeof(uint64_t));
    }
    *node = (struct catalog_node){node->parent, node->zone, .further = node->further};
    bool had_any = memcmp(values, &(struct node_values){0}, sizeof *values) != 0;
    catalog->moves += had_any;
    return had_any;
}
