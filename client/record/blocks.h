/* Writes the event for an allocation or a free. libiprof-alloc has the usual case in line. */
#ifndef CLIENT_RECORD_BLOCKS_H
#define CLIENT_RECORD_BLOCKS_H

#include "client/fold/block_log.h"
#include "client/fold/marks.h"
#include "client/fold/ring.h"

ALWAYS_INLINE bool blocks_have_turn(const struct ring *ring, struct marks *marks, uint64_t address)
{
    uint16_t holder =
        atomic_load_explicit(turns_holder(&marks->turns, address), memory_order_relaxed);
    uint64_t mark_count = atomic_load_explicit(&marks->count, memory_order_relaxed);
    return LIKELY(holder == ring->turn.holder) && LIKELY(mark_count == ring->turn.mark_count);
}

/*
 * Returns false where it needs blocks_put_slowly, as for a turn (turns.h). The slot is claimed
 * before the look at the holder: should the thread stop in between, the worker finds that slot
 * unfilled, and applies no later turn.
 */
ALWAYS_INLINE bool blocks_put_in_line(struct ring *ring, uint64_t address, uint64_t action)
{
    struct marks *marks = ring->turn.marks;
    if (UNLIKELY(!marks)) {
        return false;
    }
    uint64_t claim = ring_claim(ring);
    if (UNLIKELY(claim_is_void(claim))) {
        return false;
    }
    if (UNLIKELY(!blocks_have_turn(ring, marks, address))) {
        ring_fill(ring, claim, 0, event_body(EVENT_BLOCK, BLOCK_NOTHING));
        return false;
    }
    ring_fetch_ahead(ring, claim);
    ring_fill(ring, claim, address, event_body(EVENT_BLOCK, action));
    return true;
}

/*
 * For a block of malloc's, which it returns. It can start the client's threads only if it is
 * reached by a jump, since a return address in malloc on the stack forbids that.
 */
void *blocks_put_slowly(void *block, uint64_t action);

/* Returns whether the caller is the first to ask, and so the one that counts the calls of malloc.
 */
bool blocks_count_malloc(void);

#endif
