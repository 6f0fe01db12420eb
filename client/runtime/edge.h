/* Writes one event. This is the path that every zone takes twice. */
#ifndef CLIENT_RUNTIME_EDGE_H
#define CLIENT_RUNTIME_EDGE_H

#include "client/base/clock.h"
#include "client/runtime/thread.h"

/* For an index that is not below the ring's limit. */
uint64_t edge_put_slowly(struct ring *ring, uint64_t index, uint64_t stamp, uint64_t body);

/* Reads the clock first. Kept apart, so that the usual edge makes no call and saves no register. */
uint64_t edge_now_slowly(struct ring *ring, uint64_t body);

/* What an edge uses of the client. libiprof-auto has its own, with the names that are exported. */
struct edge_links {
    _Atomic uint64_t *clock_word;
    uint64_t (*now_slowly)(struct ring *ring, uint64_t body);
    uint64_t (*put_slowly)(struct ring *ring, uint64_t index, uint64_t stamp, uint64_t body);
};

#define EDGE_LINKS ((struct edge_links){&clock_word, edge_now_slowly, edge_put_slowly})

ALWAYS_INLINE uint64_t edge_put_with(struct edge_links links, struct ring *ring, uint64_t stamp,
                                     uint64_t body)
{
    uint64_t index = cpu_claim(&ring->head);
    if (UNLIKELY(index >= atomic_load_explicit(&ring->limit, memory_order_acquire))) {
        return links.put_slowly(ring, index, stamp, body);
    }
    ring_put(ring, index, stamp, body);
    return index;
}

ALWAYS_INLINE uint64_t edge_now_with(struct edge_links links, struct ring *ring, uint64_t body)
{
    uint64_t stamp = atomic_load_explicit(links.clock_word, memory_order_relaxed);
    if (LIKELY(stamp <= CLOCK_READ_SYSTEM)) {
        if (UNLIKELY(stamp == CLOCK_READ_SYSTEM)) {
            return links.now_slowly(ring, body);
        }
        stamp = cpu_counter();
    }
    return edge_put_with(links, ring, stamp, body);
}

/* Each returns the event's index, which is a begin's token, or 0 where it was not recorded. */
static inline uint64_t edge_put(struct ring *ring, uint64_t stamp, uint64_t body)
{
    return edge_put_with(EDGE_LINKS, ring, stamp, body);
}

static inline uint64_t edge_now(struct ring *ring, uint64_t body)
{
    return edge_now_with(EDGE_LINKS, ring, body);
}

#endif
