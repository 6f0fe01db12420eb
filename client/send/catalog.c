#include "client/send/catalog.h"

#include "client/os/memory.h"

void catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){MAPPED_BUFFER, MAPPED_BUFFER, MAPPED_BUFFER, MAPPED_BUFFER, 0};
}

void catalog_release(struct catalog *catalog)
{
    buffer_release(&catalog->zones);
    buffer_release(&catalog->nodes);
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
