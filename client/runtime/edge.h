/* Writes one event. This is the path that every zone takes twice. */
#ifndef CLIENT_RUNTIME_EDGE_H
#define CLIENT_RUNTIME_EDGE_H

#include "client/base/clock.h"
#include "client/runtime/thread.h"

/*
 * Each returns the event's position, which is a begin's token, or 0 where it was not recorded.
 * These three are calls, so that the usual edge makes none and saves no register.
 */
uint64_t edge_put(struct ring *ring, uint64_t stamp, uint64_t body);
uint64_t edge_now(struct ring *ring, uint64_t body);
/* After a claim that was void, or with a stamp that is past the deadline. */
uint64_t edge_put_slowly(struct ring *ring, uint64_t stamp, uint64_t body);

/* An event with data, at this instant. It is recorded whole or not at all. */
void edge_put_long(struct ring *ring, uint64_t body, struct bytes data);

/* How an edge is built in line. libiprof-auto has its own, with the names that are exported. */
struct edge_plan {
    _Atomic uint64_t *clock_word;
    uint64_t (*now)(struct ring *ring, uint64_t body);
    uint64_t (*put_slowly)(struct ring *ring, uint64_t stamp, uint64_t body);
    bool needs_token;
    bool fetches_ahead; /* begins alone do, as four events share a cache line */
};

ALWAYS_INLINE uint64_t edge_put_in_line(struct edge_plan plan, struct ring *ring, uint64_t stamp,
                                        uint64_t body)
{
    uint64_t claim = ring_claim(ring);
    if (UNLIKELY(claim_is_void(claim))) {
        return plan.put_slowly(ring, stamp, body);
    }
    uint64_t position = plan.needs_token ? ring_position(ring, claim) : 0;
    if (plan.fetches_ahead) {
        ring_fetch_ahead(ring, claim);
    }
    ring_fill(ring, claim, stamp, body);
    return position;
}

/* For a stamp from a clock that runs, which may be past the deadline for a reading of CPU time. */
ALWAYS_INLINE uint64_t edge_put_exact_in_line(struct edge_plan plan, struct ring *ring,
                                              uint64_t stamp, uint64_t body)
{
    return UNLIKELY(stamp > ring_deadline(ring)) ? plan.put_slowly(ring, stamp, body)
                                                 : edge_put_in_line(plan, ring, stamp, body);
}

/* For any clock. The sampled one runs straight through, as there a branch counts most. */
ALWAYS_INLINE uint64_t edge_now_in_line(struct edge_plan plan, struct ring *ring, uint64_t body)
{
    uint64_t word = atomic_load_explicit(plan.clock_word, memory_order_relaxed);
    if (LIKELY(word > CLOCK_READ_SYSTEM)) {
        return edge_put_in_line(plan, ring, word, body);
    }
    if (LIKELY(word == CLOCK_READ_COUNTER)) {
        return edge_put_exact_in_line(plan, ring, cpu_counter(), body);
    }
    return plan.now(ring, body);
}

#endif
