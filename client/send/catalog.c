#include "client/send/catalog.h"

#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/os/memory.h"

void catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){MAPPED_BUFFER, MAPPED_BUFFER, MAPPED_BUFFER,
                                MAPPED_BUFFER, MAPPED_BUFFER, 0};
}

void catalog_release(struct catalog *catalog)
{
    buffer_release(&catalog->zones);
    buffer_release(&catalog->nodes);
    buffer_release(&catalog->further);
    buffer_release(&catalog->channels);
    buffer_release(&catalog->counters);
}

static uint32_t zone_id(struct catalog *catalog, struct name *name)
{
    const struct zone_definition *zone = &name->definition;
    if (zone->id == 0 && buffer_append(&catalog->zones, &zone, sizeof(void *))) {
        name->definition.id = (uint32_t)COUNT(void *, catalog->zones);
    }
    return zone->id;
}

static uint32_t add_channel(struct catalog *catalog, const struct name *name)
{
    uint32_t id = (uint32_t)COUNT(struct catalog_channel, catalog->channels) + 1;
    struct catalog_channel channel = {.definition = {.id = id, .name = name->definition.name},
                                      .version = ++catalog->version};
    return buffer_append(&catalog->channels, &channel, sizeof channel) ? id : 0;
}

uint32_t catalog_add_node(struct catalog *catalog, uint32_t parent, struct name *name)
{
    struct catalog_node node = {.parent = parent};
    if (buffer_reserve(&catalog->nodes, sizeof node)) {
        node.zone = parent ? zone_id(catalog, name) : add_channel(catalog, name);
    }
    if (node.zone == 0) {
        return 0;
    }
    buffer_append(&catalog->nodes, &node, sizeof node);
    return (uint32_t)COUNT(struct catalog_node, catalog->nodes);
}

uint32_t catalog_counter_id(struct catalog *catalog, struct name *name)
{
    struct catalog_counter counter = {.name = name->definition.name};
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
#pragma GCC unroll 32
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
