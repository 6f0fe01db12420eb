/* What makes two zones or channels the same one in any session, and their colour. */
#ifndef SERVER_MODEL_STORE_IDENTITY_H
#define SERVER_MODEL_STORE_IDENTITY_H

#include "server/model/store/state.h"

uint64_t identity_of_text(const char *text);
uint64_t identity_of_channel(const char *name);
uint64_t identity_of_zone(const struct zone_definition *definition);

/* The fixed name of one of our own kinds of zone, or NULL for a program's zone. */
const char *identity_own_name(uint32_t kind);

/* Readable on black and on white. */
uint32_t identity_color(uint64_t name_hash);

/* With the name that the program gave it, and pointing into the session. */
static inline struct zone_info identity_info(const struct known_zone *zone)
{
    const struct zone_definition *definition = &zone->definition;
    return (struct zone_info){
        zone->key,           definition->name, definition->file,  definition->line,
        zone->color,         definition->kind, definition->flags, "",
        definition->since_ns};
}

#endif
