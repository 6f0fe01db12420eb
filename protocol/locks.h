/* What a program sends about contended locks. Frames, snapshots, timelines and heartbeats hold it.
 */
#ifndef PROTOCOL_LOCKS_H
#define PROTOCOL_LOCKS_H

#include "protocol/schema.h"

enum {
    MAX_LOCK_NAME_BYTES = 200,
    MAX_LOCK_SUMS = 2048, /* for each lock, waiter and holder; the rest are the lock (overflow) */
    MAX_LOCK_SPANS = 256, /* the longest of a timeline, or the present ones of a heartbeat */
};

struct lock_side {
    uint32_t channel; /* 0 where it is not known */
    uint32_t zone;    /* 0 outside any zone */
};

enum lock_wait_flag {
    /* It has no timeout, and the same holder has stood in its way since the heartbeat before. */
    LOCK_WAIT_IS_STUCK = 1 << 0,
};

/* In a frame or a snapshot it is a sum of waits. Elsewhere it is one wait, or a holder's part of
 * it. */
struct lock_wait {
    const char *lock;
    struct lock_side waiter, holder;
    uint64_t wait_ns;
    uint64_t waits, longest_ns; /* of those that ended. A wait counts for its last holder */
    uint64_t offset_ns;         /* in a timeline, from the start of the frame */
    uint32_t flags;
};

static inline bool lock_sides_are_equal(struct lock_side a, struct lock_side b)
{
    return a.channel == b.channel && a.zone == b.zone;
}

extern const struct schema lock_wait_schema;

#endif
