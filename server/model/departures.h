/* How far the observer has heard of sessions that were evicted, in case they connect again. */
#ifndef SERVER_MODEL_DEPARTURES_H
#define SERVER_MODEL_DEPARTURES_H

#include "server/model/pool.h"

struct departure {
    uint64_t session;
    uint64_t totals_sequence, statistics_sequence;
};

/* A ring of the latest. All zero has no room, and remembers none. */
struct departures {
    struct departure *items;
    size_t capacity;
    uint64_t count; /* of all that there have been */
};

void departures_open(struct departures *departures, const struct pool *pool, size_t bytes);
void departures_close(struct departures *departures, const struct pool *pool);

void departures_add(struct departures *departures, struct departure departure);

/* The session's latest, or all zero. */
struct departure departures_find(const struct departures *departures, uint64_t session);

#endif
