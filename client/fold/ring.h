/*
 * A channel's events, on their way from the program's thread to the fold.
 *
 * The writer first claims a slot, in one step that no signal can split, and then fills it. A signal
 * handler that interrupts an edge therefore just takes the next slots, and there is no busy flag
 * for a siglongjmp to leave set. A tag made from its index tells the reader that a slot is filled.
 */
#ifndef CLIENT_FOLD_RING_H
#define CLIENT_FOLD_RING_H

#include "client/base/cpu.h"

#include <stdalign.h>

enum event_kind {
    EVENT_NONE,
    /* The stamp is the time, in ticks. */
    EVENT_BEGIN,     /* payload: the zone's struct name. The event's index is its token */
    EVENT_LEAVE,     /* payload: a token */
    EVENT_END,       /* of the innermost zone */
    EVENT_ENTER,     /* an instrumented function; payload: its site and frame (functions.h) */
    EVENT_EXIT,      /* payload: the function and its frame */
    EVENT_MARK,      /* payload: how many frames have ended by here, for the thread that marks */
    EVENT_OWN_FRAME, /* payload: on a late channel, the number of the mark that ends the frame */
    EVENT_PAUSE,     /* payload: the enum pause_reason that begins */
    EVENT_RESUME,    /* payload: the enum pause_reason that ends */
    EVENT_NAME,      /* payload: the channel's struct name */
    EVENT_RELEASE,   /* the thread has ended, or the channel is closed */
    EVENT_TEXT,      /* payload: enum text_use, of the text that came before */
    /* The stamp is data. */
    EVENT_TEXT_PART, /* 8 bytes of text; payload: their offset */
    EVENT_COUNTER,   /* a double; payload: the counter's struct name */
    EVENT_OWNER,     /* a thread's id; payload: enum channel_flag. A name follows */
};

/* In a mark's payload: its stamp is the sampled clock's, and so earlier than the mark. */
#define MARK_IS_SAMPLED (UINT64_C(1) << 47)

enum pause_reason { PAUSE_OWN_COST = 1 << 0, PAUSE_UNBOUND = 1 << 1 };
enum text_use { TEXT_MESSAGE, TEXT_NOTE };

enum {
    PAYLOAD_BITS = 48,
    KIND_BITS = 4,
    RUN_BITS = 10, /* this many bits of an index are not in its tag */
    RUN_EVENTS = 1 << RUN_BITS,
    MIN_RING_EVENTS = RUN_EVENTS,
    MAX_RING_EVENTS = 1 << 18,
    REALTIME_RING_EVENTS = 1 << 16,
};

#define PAYLOAD_MASK ((UINT64_C(1) << PAYLOAD_BITS) - 1)

struct event {
    _Atomic uint64_t stamp; /* relaxed: `word` publishes it */
    _Atomic uint64_t word;  /* tag, kind and payload; released by ring_put, acquired by the fold */
};

struct ring {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t head; /* the next index to claim */
    /* An index from here on must take the slow path. The fold releases it as it frees slots. */
    _Atomic uint64_t limit;
    /*
     * The writer changes these, under the channel's lock, when it grows the ring. They have a line
     * of their own, as the fold would otherwise keep taking `head` from the writer's cache.
     */
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t mask;
    _Atomic(struct event *) events;
    struct channel *channel;
};

static inline uint64_t event_body(enum event_kind kind, uint64_t payload)
{
    return (uint64_t)kind << PAYLOAD_BITS | payload;
}

static inline uint64_t event_tag(uint64_t index)
{
    return index >> RUN_BITS << (PAYLOAD_BITS + KIND_BITS);
}

static inline enum event_kind event_kind_of(uint64_t body)
{
    return body >> (PAYLOAD_BITS + KIND_BITS) ? EVENT_NONE
                                              : (enum event_kind)(body >> PAYLOAD_BITS);
}

static inline struct event *ring_slot(struct ring *ring, uint64_t index)
{
    /* The mask first: growth stores it last, with release order, so it never outruns the array. */
    uint64_t mask = atomic_load_explicit(&ring->mask, memory_order_acquire);
    return atomic_load_explicit(&ring->events, memory_order_relaxed) + (index & mask);
}

static inline uint64_t ring_capacity(struct ring *ring)
{
    return atomic_load_explicit(&ring->mask, memory_order_relaxed) + 1;
}

static inline void ring_put(struct ring *ring, uint64_t index, uint64_t stamp, uint64_t body)
{
    struct event *event = ring_slot(ring, index);
    cpu_expect_write_ahead(event);
    atomic_store_explicit(&event->stamp, stamp, memory_order_relaxed);
    atomic_store_explicit(&event->word, event_tag(index) | body, memory_order_release);
}

/* The body of the event at `index`. Its kind is EVENT_NONE while the slot is not filled. */
static inline uint64_t ring_body(struct ring *ring, uint64_t index)
{
    return atomic_load_explicit(&ring_slot(ring, index)->word, memory_order_acquire) ^
           event_tag(index);
}

#endif
