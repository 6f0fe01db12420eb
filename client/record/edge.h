/* Writes one event. This is the path that every zone takes twice. */
#ifndef CLIENT_RECORD_EDGE_H
#define CLIENT_RECORD_EDGE_H

#include "client/base/clock.h"
#include "client/record/thread.h"

/* For an index that is not below the ring's limit. */
uint64_t edge_put_slowly(struct ring *ring, uint64_t index, uint64_t stamp, uint64_t body);

/* Reads the clock first. Kept apart, so that the usual edge makes no call and saves no register. */
uint64_t edge_now_slowly(struct ring *ring, uint64_t body);

/* Returns the event's index, which is a begin's token, or 0 where it was not recorded. */
static inline uint64_t edge_put(struct ring *ring, uint64_t stamp, uint64_t body)
{
    uint64_t index = cpu_claim(&ring->head);
    if (UNLIKELY(index >= atomic_load_explicit(&ring->limit, memory_order_acquire))) {
        return edge_put_slowly(ring, index, stamp, body);
    }
    ring_put(ring, index, stamp, body);
    return index;
}

static inline uint64_t edge_now(struct ring *ring, uint64_t body)
{
    uint64_t stamp = atomic_load_explicit(&clock_word, memory_order_relaxed);
    if (LIKELY(stamp <= CLOCK_READ_SYSTEM)) {
        if (UNLIKELY(stamp == CLOCK_READ_SYSTEM)) {
            return edge_now_slowly(ring, body);
        }
        stamp = cpu_counter();
    }
    return edge_put(ring, stamp, body);
}

/* Whether this thread may call the system, which it may not while bound to a real-time channel. */
static inline bool edge_may_map(void)
{
    return !this_thread.bound || !(this_thread.bound->flags & CHANNEL_REALTIME);
}

#endif
