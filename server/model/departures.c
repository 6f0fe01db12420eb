#include "server/model/departures.h"

void departures_open(struct departures *departures, const struct pool *pool, size_t bytes)
{
    size_t capacity = bytes / sizeof(struct departure);
    struct departure *items = capacity ? pool_take(pool, capacity * sizeof *items) : NULL;
    *departures = (struct departures){items, items ? capacity : 0, 0};
}

void departures_close(struct departures *departures, const struct pool *pool)
{
    pool_free(pool, departures->items, departures->capacity * sizeof *departures->items);
    *departures = (struct departures){0};
}

void departures_add(struct departures *departures, struct departure departure)
{
    if (departures->capacity) {
        departures->items[departures->count++ % departures->capacity] = departure;
    }
}

struct departure departures_find(const struct departures *departures, uint64_t session)
{
    for (uint64_t age = 1; age <= departures->count && age <= departures->capacity; age++) {
        struct departure departure =
            departures->items[(departures->count - age) % departures->capacity];
        if (departure.session == session) {
            return departure;
        }
    }
    return (struct departure){0};
}
