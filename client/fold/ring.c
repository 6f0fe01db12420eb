#include "client/fold/ring.h"

#include "client/base/order.h"

#include <string.h>

static uint64_t make_cursor(uint64_t next, uint64_t window)
{
    return (0 - window) << CURSOR_COUNT_SHIFT | next * sizeof(struct event);
}

/* The number of the next slot. Void claims have moved the offset too. */
static uint64_t next_slot(struct ring *ring, uint64_t cursor)
{
    uint64_t voids = claim_is_void(cursor) ? cursor >> CURSOR_COUNT_SHIFT : 0;
    return ring_slot_number(ring, (uint32_t)cursor / sizeof(struct event) - voids);
}

static uint64_t last_index(struct ring *ring)
{
    return atomic_load_explicit(&ring->limit, memory_order_acquire) / sizeof(struct event);
}

struct move {
    bool has_room; /* else the cursor is as it was */
    uint64_t first_slot;
    uint64_t window;
};

/*
 * Claims `count` slots, and opens a window of at most `most_slots` behind them. The exchange fails
 * if a signal handler has written meanwhile, so all that it read still holds.
 */
static struct move move_cursor(struct ring *ring, uint64_t count, uint64_t most_slots)
{
    uint64_t cursor = atomic_load_explicit(&ring->cursor, memory_order_relaxed);
    for (;;) {
        atomic_signal_fence(memory_order_seq_cst);
        uint64_t first = next_slot(ring, cursor);
        uint64_t room = ring_slot_number(ring, last_index(ring) - first);
        if (room < count) {
            return (struct move){.has_room = false};
        }
        uint64_t next = ring_slot_number(ring, first + count);
        uint64_t window = smaller(most_slots, smaller(room - count, ring_slots_from(ring, next)));
        atomic_signal_fence(memory_order_seq_cst);
        if (cpu_replace(&ring->cursor, &cursor, make_cursor(next, window))) {
            return (struct move){true, first, window};
        }
    }
}

uint64_t ring_take(struct ring *ring)
{
    uint64_t claim;
    do {
        claim = ring_claim(ring);
    } while (claim_is_void(claim) && move_cursor(ring, 0, MAX_RING_EVENTS).window > 0);
    return claim;
}

uint64_t ring_put(struct ring *ring, uint64_t stamp, uint64_t body)
{
    uint64_t claim = ring_take(ring);
    if (claim_is_void(claim)) {
        return 0;
    }
    uint64_t position = ring_position(ring, claim);
    ring_fill(ring, claim, stamp, body);
    return position;
}

bool ring_put_long(struct ring *ring, uint64_t stamp, uint64_t body, struct bytes data)
{
    assert(data.size <= MAX_EVENT_DATA_BYTES);
    struct move move = move_cursor(ring, event_slots(data.size), MAX_RING_EVENTS);
    if (!move.has_room) {
        return false;
    }
    for (size_t at = 0; at < data.size; at += sizeof stamp) {
        uint64_t part = 0;
        if (data.size - at >= sizeof part) {
            memcpy(&part, data.data + at, sizeof part);
        } else {
            memcpy(&part, data.data + at, data.size - at);
        }
        ring_fill(ring, ring_token(ring_slot_number(ring, move.first_slot + 1 + at / sizeof part)),
                  part, EVENT_DATA);
    }
    /* Last, so that a fold which finds the event finds all of it. */
    ring_fill(ring, ring_token(move.first_slot), stamp, body);
    return true;
}

void ring_close(struct ring *ring)
{
    if (ring->events) {
        move_cursor(ring, 0, 0);
    } else {
        atomic_store_explicit(&ring->cursor, 0, memory_order_relaxed);
    }
}

void ring_start(struct ring *ring, struct event *events, uint64_t capacity, uint64_t index)
{
    assert(capacity > 1 && (capacity & (capacity - 1)) == 0);
    /* In this order, so that a fork never finds a mask that is too large for the array. */
    ring->events = events;
    atomic_thread_fence(memory_order_release);
    ring->lap_mask = -(capacity * sizeof *events);
    ring->writers_events = (char *)events;
    atomic_store_explicit(&ring->cursor, make_cursor(ring_slot_number(ring, index), 0),
                          memory_order_relaxed);
    ring_free_to(ring, index);
}

uint64_t ring_restart(struct ring *ring)
{
    struct event *events = ring->events;
    for (uint64_t i = 0; i < ring_capacity(ring); i++) {
        /* A page that is only read stays shared with the parent. */
        if (event_read_body(&events[i])) {
            event_clear(&events[i]);
        }
    }
    uint64_t index = last_index(ring);
    ring_start(ring, events, ring_capacity(ring), index);
    return index;
}

uint64_t ring_room(struct ring *ring)
{
    /* In this order, or a handler's events that were folded meanwhile would seem to fill it. */
    uint64_t last = last_index(ring);
    uint64_t cursor = atomic_load_explicit(&ring->cursor, memory_order_relaxed);
    return ring_slot_number(ring, last - next_slot(ring, cursor));
}

uint64_t ring_head(struct ring *ring)
{
    return last_index(ring) - ring_room(ring);
}

void ring_free_to(struct ring *ring, uint64_t tail)
{
    atomic_store_explicit(&ring->limit, (tail + ring_capacity(ring) - 1) * sizeof(struct event),
                          memory_order_release);
}
