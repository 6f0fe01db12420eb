/*
 * A channel's events, on their way from the program's thread to the fold.
 *
 * The writer first claims a slot and then fills it. The claim is one addition to the cursor, which
 * no signal can split, and its result says both where the slot is and whether it may be used. A
 * signal handler that interrupts an edge therefore just takes the next slots, and there is no busy
 * flag for a siglongjmp to leave set. The fold clears each slot that it has read, so a slot whose
 * body is not 0 is filled, and the writer never has to publish how far it has come.
 *
 * The writer does not look at the fold's progress for each event either. It opens a window of free
 * slots, which ends at the limit or at the end of the array, and the same addition counts that
 * down. The first claim past the window is void, and the slow path opens the next one.
 *
 *        folded | filled | claimed | window | free, not opened | one slot that stays empty
 *          tail ^           cursor ^                     limit ^
 *
 * Events are numbered by an index that only rises. An event's position is its index times its
 * size, and equals the offset of its slot but for a whole number of laps.
 */
#ifndef CLIENT_FOLD_RING_H
#define CLIENT_FOLD_RING_H

#include "client/fold/event.h"
#include "protocol/buffer.h"

#include <stdalign.h>

enum {
    MIN_RING_EVENTS = 1 << 10,
    REALTIME_RING_EVENTS = 1 << 16,
    MAX_RING_EVENTS = 1 << 18,
    /* Instrumented functions on the sampled clock fill that while the worker makes one frame. */
    SAMPLED_RING_EVENTS = 1 << 21,
};

/*
 * The cursor holds the next slot's offset in bytes, and above that a count. The count is negative
 * inside the window of slots that the writer has opened, and claims from 0 on are void.
 */
enum { CURSOR_COUNT_SHIFT = 32 };
#define CURSOR_STEP (UINT64_C(1) << CURSOR_COUNT_SHIFT | sizeof(struct event))

/* All zero, it is always closed. */
struct ring {
    /* The writer's line. It has a copy of `events`, which the fold would keep taking away. */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t cursor; /* relaxed */
    char *writers_events;
    _Atomic uint64_t deadline; /* relaxed. An edge with a later stamp is slow: see cpu_reading.h */
    struct {
        struct marks *marks; /* NULL until the first */
        uint64_t mark_count;
        uint16_t holder;
    } turn; /* the latest: see turns.h */
    /*
     * The position at which the ring is full, one slot short of a lap past the fold. The fold
     * releases it as it frees slots, and the writer acquires it to open them.
     */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t limit;
    /* The writer changes these, under the channel's lock, when it grows the ring. */
    uint64_t lap_mask; /* the bits of a position that count whole laps */
    struct event *events;
    struct channel *channel;
};

ALWAYS_INLINE uint64_t ring_claim(struct ring *ring)
{
    return cpu_claim(&ring->cursor, CURSOR_STEP);
}

ALWAYS_INLINE bool claim_is_void(uint64_t claim)
{
    return (int64_t)claim >= 0;
}

/* Only until the slot is filled, as the fold may then pass it. That of a begin is its token. */
ALWAYS_INLINE uint64_t ring_position(struct ring *ring, uint64_t claim)
{
    uint64_t limit = atomic_load_explicit(&ring->limit, memory_order_acquire);
    return cpu_low_half(claim) + ((limit - cpu_low_half(claim)) & ring->lap_mask);
}

ALWAYS_INLINE void ring_fetch_ahead(const struct ring *ring, uint64_t claim)
{
    cpu_expect_write_ahead(ring->writers_events + cpu_low_half(claim));
}

ALWAYS_INLINE void ring_fill(struct ring *ring, uint64_t claim, uint64_t stamp, uint64_t body)
{
    cpu_store_pair(ring->writers_events, cpu_low_half(claim), stamp, body);
}

ALWAYS_INLINE uint64_t ring_deadline(const struct ring *ring)
{
    return atomic_load_explicit(&ring->deadline, memory_order_relaxed);
}

static inline void ring_set_deadline(struct ring *ring, uint64_t ticks)
{
    atomic_store_explicit(&ring->deadline, ticks, memory_order_relaxed);
}

/* Whether a claim would be good. A ring whose edges must take the slow path is never open. */
static inline bool ring_is_open(struct ring *ring)
{
    return !claim_is_void(atomic_load_explicit(&ring->cursor, memory_order_relaxed));
}

static inline uint64_t ring_token(uint64_t index)
{
    return index * sizeof(struct event);
}

static inline uint64_t ring_capacity(const struct ring *ring)
{
    return -ring->lap_mask / sizeof(struct event);
}

/* For the writer. After a void claim it must call one of these, or the count would overflow. */

/* Claims a slot, and opens the next window if it must. The claim is void if the ring is full. */
uint64_t ring_take(struct ring *ring);
/* The same, and fills it. Returns its position, or 0. */
uint64_t ring_put(struct ring *ring, uint64_t stamp, uint64_t body);
/* The same for an event with data, whose slots it claims in one step. False if they do not fit. */
bool ring_put_long(struct ring *ring, uint64_t stamp, uint64_t body, struct bytes data);
/* Makes the next claim void. */
void ring_close(struct ring *ring);

/* The rest are for the writer, or need the channel's lock. */

/* Makes `events`, which are all clear, an empty ring whose next event has this index. */
void ring_start(struct ring *ring, struct event *events, uint64_t capacity, uint64_t index);
/* Throws its events away, in whatever state a fork has found it. Returns the next index. */
uint64_t ring_restart(struct ring *ring);

/* The index that the next event will have. This one always needs the lock. */
uint64_t ring_head(struct ring *ring);
/* How many more events fit. */
uint64_t ring_room(struct ring *ring);

static inline uint64_t ring_slot_number(const struct ring *ring, uint64_t index)
{
    return index & (ring_capacity(ring) - 1);
}

static inline struct event *ring_slot(struct ring *ring, uint64_t index)
{
    return ring->events + ring_slot_number(ring, index);
}

/* How many slots there are from that of `index` to the end of the array. */
static inline uint64_t ring_slots_from(struct ring *ring, uint64_t index)
{
    return ring_capacity(ring) - ring_slot_number(ring, index);
}

/* Gives the writer the slots before `tail`, which must have been cleared. */
void ring_free_to(struct ring *ring, uint64_t tail);

#endif
