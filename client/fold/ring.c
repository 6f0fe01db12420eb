#include "client/fold/ring.h"

#include "client/base/order.h"

static struct event *first_slot(struct ring *ring)
{
    return atomic_load_explicit(&ring->events, memory_order_relaxed);
}

static uint64_t make_cursor(const struct event *next, uint64_t window)
{
    return (uint64_t)(uintptr_t)next << CURSOR_COUNT_BITS | (CURSOR_CLOSED - window);
}

/* Void claims have moved the address too. It may be just past the array. */
static struct event *next_slot(uint64_t cursor)
{
    return claim_slot(cursor - (claim_is_void(cursor) ? cursor % CURSOR_CLOSED * CURSOR_STEP : 0));
}

static uint64_t room_from(struct ring *ring, const struct event *next)
{
    uint64_t ahead = atomic_load_explicit(&ring->limit, memory_order_acquire) - (uintptr_t)next;
    return ahead / sizeof *next & (ring_capacity(ring) - 1);
}

/* The exchange fails if a signal handler has written meanwhile, so all that it read still holds. */
static bool open_window(struct ring *ring, uint64_t most_slots)
{
    uint64_t cursor = atomic_load_explicit(&ring->cursor, memory_order_relaxed);
    for (;;) {
        atomic_signal_fence(memory_order_seq_cst);
        struct event *next = next_slot(cursor);
        next = ring_slots_from(ring, next) == 0 ? first_slot(ring) : next;
        uint64_t window =
            smaller(most_slots, smaller(room_from(ring, next), ring_slots_from(ring, next)));
        atomic_signal_fence(memory_order_seq_cst);
        if (atomic_compare_exchange_weak_explicit(&ring->cursor, &cursor, make_cursor(next, window),
                                                  memory_order_relaxed, memory_order_relaxed)) {
            return window > 0;
        }
    }
}

struct event *ring_take(struct ring *ring)
{
    do {
        uint64_t claim = ring_claim(ring);
        if (!claim_is_void(claim)) {
            return claim_slot(claim);
        }
    } while (open_window(ring, CURSOR_CLOSED));
    return NULL;
}

uint64_t ring_put(struct ring *ring, uint64_t stamp, uint64_t body)
{
    struct event *slot = ring_take(ring);
    if (!slot) {
        return 0;
    }
    uint64_t position = ring_position(ring, slot);
    event_fill(slot, stamp, body);
    return position;
}

void ring_close(struct ring *ring)
{
    if (first_slot(ring)) {
        open_window(ring, 0);
    } else {
        atomic_store_explicit(&ring->cursor, CURSOR_CLOSED, memory_order_relaxed);
    }
}

void ring_start(struct ring *ring, struct event *events, uint64_t capacity, uint64_t index)
{
    /* In this order, so that a fork never finds a mask that is too large for the array. */
    atomic_store_explicit(&ring->events, events, memory_order_relaxed);
    atomic_store_explicit(&ring->lap_mask, -(capacity * sizeof *events), memory_order_release);
    atomic_store_explicit(&ring->cursor, make_cursor(ring_slot(ring, index), 0),
                          memory_order_relaxed);
    ring_free_to(ring, index);
}

uint64_t ring_restart(struct ring *ring)
{
    struct event *events = first_slot(ring);
    for (uint64_t i = 0; i < ring_capacity(ring); i++) {
        /* A page that is only read stays shared with the parent. */
        if (event_read_body(&events[i])) {
            event_clear(&events[i]);
        }
    }
    uint64_t index = atomic_load_explicit(&ring->limit, memory_order_relaxed) / sizeof *events;
    ring_start(ring, events, ring_capacity(ring), index);
    return index;
}

uint64_t ring_head(struct ring *ring)
{
    uint64_t cursor = atomic_load_explicit(&ring->cursor, memory_order_acquire);
    return ring_position(ring, next_slot(cursor)) / sizeof(struct event);
}

uint64_t ring_room(struct ring *ring)
{
    return room_from(ring, next_slot(atomic_load_explicit(&ring->cursor, memory_order_acquire)));
}

struct event *ring_slot(struct ring *ring, uint64_t index)
{
    struct event *events = first_slot(ring);
    return events + ((index - (uintptr_t)events / sizeof *events) & (ring_capacity(ring) - 1));
}

uint64_t ring_slots_from(struct ring *ring, const struct event *slot)
{
    return ring_capacity(ring) - ((uintptr_t)slot - (uintptr_t)first_slot(ring)) / sizeof *slot;
}

void ring_free_to(struct ring *ring, uint64_t tail)
{
    atomic_store_explicit(&ring->limit, (tail + ring_capacity(ring) - 1) * sizeof(struct event),
                          memory_order_release);
}
