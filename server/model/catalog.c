/* Joins the chosen sessions' zones into one list of entries. */
#include "server/model/identity.h"
#include "server/model/inquiry.h"

static bool add_zones(struct inquiry *inquiry, struct choice *choice, uint32_t *capacity)
{
    const struct session *session = choice->session;
    choice->entry_of_zone = inquiry_scratch(inquiry, session->zones.count, sizeof(uint32_t));
    /* A single session has an index of its own. */
    bool merges = inquiry->choices.count > 1;
    if (!choice->entry_of_zone ||
        (merges &&
         !key_index_reserve(&inquiry->entry_of_key, &inquiry->scratch, session->zones.count))) {
        return false;
    }
    for (uint32_t i = 0; i < session->zones.count; i++) {
        const struct known_zone *zone = &session->zones.items[i];
        uint32_t count = (uint32_t)inquiry->entries.count;
        uint32_t entry = zone->first < i ? choice->entry_of_zone[zone->first]
                         : merges ? key_index_intern(&inquiry->entry_of_key, zone->key, count)
                                  : count;
        if (entry == *capacity) {
            inquiry->entries.items = pool_grow(&inquiry->scratch, inquiry->entries.items, capacity,
                                               sizeof(struct entry));
            if (entry == *capacity) {
                return false;
            }
        }
        if (entry == count) {
            inquiry->entries.items[inquiry->entries.count++] =
                (struct entry){.zone = zone,
                               .name = zone->definition.name,
                               .kind = zone->definition.kind,
                               .row = NOWHERE,
                               .tree_zone = NOWHERE,
                               .frame_zone = NOWHERE};
        }
        inquiry->entries.items[entry].flags |= zone->definition.flags;
        choice->entry_of_zone[i] = entry;
    }
    return true;
}

uint32_t catalog_find(const struct inquiry *inquiry, uint64_t key)
{
    if (inquiry->choices.count > 1) {
        return key_index_find(&inquiry->entry_of_key, key);
    }
    uint32_t zone = key_index_find(&inquiry->newest->session->zone_of_key, key);
    return zone == NOWHERE ? NOWHERE : inquiry->newest->entry_of_zone[zone];
}

static bool select_by_name(struct inquiry *inquiry, const char *name)
{
    const struct entry *like[2] = {NULL, NULL};
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        if (strcmp(entry->name, name) == 0) {
            inquiry->selected = i;
            return true;
        }
        if (strcmp(entry->zone->definition.name, name) == 0) {
            like[like[0] != NULL] = entry;
        }
    }
    if (like[1]) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                            "several zones are named '%s': say which, as in '%s' or '%s'", name,
                            like[0]->name, like[1]->name);
    }
    return inquiry_fail(inquiry, ANSWER_NOT_FOUND, "no zone is named '%s'", name);
}

bool inquiry_catalog(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    uint32_t capacity = inquiry->newest->session->zones.count;
    inquiry->entries.items = inquiry_scratch(inquiry, capacity, sizeof(struct entry));
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        if (!inquiry->entries.items || !add_zones(inquiry, &inquiry->choices.items[i], &capacity)) {
            return false;
        }
    }
    if (!inquiry_name_zones(inquiry)) {
        return false;
    }
    if (query->zone) {
        inquiry->selected = catalog_find(inquiry, query->zone);
        return true;
    }
    return !*query->zone_name || select_by_name(inquiry, query->zone_name);
}

struct zone_info catalog_info(struct inquiry *inquiry, uint32_t entry)
{
    const struct entry *known = &inquiry->entries.items[entry];
    struct zone_info info = identity_info(known->zone);
    if (!inquiry->glance || known->name != info.name) {
        info.name = inquiry_text(inquiry, known->name);
        info.file = inquiry_text(inquiry, info.file);
    }
    info.flags = known->flags;
    return info;
}

struct zone_info catalog_channel_info(struct inquiry *inquiry, const struct known_channel *channel)
{
    struct zone_info info = identity_info(inquiry->entries.items[OUTSIDE_ENTRY].zone);
    info.key = channel->key;
    info.name = inquiry_text(inquiry, channel->definition.name);
    info.file = "";
    return info;
}

uint32_t catalog_frame_zone(struct inquiry *inquiry, uint32_t entry)
{
    uint32_t *position = &inquiry->entries.items[entry].frame_zone;
    if (*position != NOWHERE) {
        return *position;
    }
    if (!VECTOR_MAKE_ROOM(&inquiry->out, inquiry->frame_zones)) {
        inquiry->out_of_memory = true;
        return 0;
    }
    *position = inquiry->frame_zones.count++;
    inquiry->frame_zones.items[*position] = catalog_info(inquiry, entry);
    return *position;
}
