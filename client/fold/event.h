/*
 * What an edge tells the fold, in a slot of 16 bytes: a stamp, and a body with a kind below a
 * payload.
 *
 * The kinds that are frequent, or whose payload is an address, take the body's low four bits. All
 * others have EVENT_ESCAPE there and eight more bits above, so there is room for 255 of those. An
 * event that needs more than its slot is followed by EVENT_DATA slots of eight bytes each.
 */
#ifndef CLIENT_FOLD_EVENT_H
#define CLIENT_FOLD_EVENT_H

#include "client/base/cpu.h"
#include "client/base/names.h"
#include "protocol/bounds.h"

#include <assert.h>

enum { KIND_BITS = 4, KIND_MASK = (1 << KIND_BITS) - 1, ESCAPED_KIND_BITS = KIND_BITS + 8 };

#define ESCAPED(number) ((number) << KIND_BITS | EVENT_ESCAPE)

enum event_kind {
    EVENT_NONE,
    EVENT_BEGIN,         /* about the zone's name */
    EVENT_END,           /* of the innermost zone */
    EVENT_DATA,          /* stamp: the next bytes of the event before it */
    EVENT_ENTER,         /* an instrumented function, with its site and frame (functions.h) */
    EVENT_EXIT,          /* with its tag and frame */
    EVENT_NAME,          /* about the channel's name */
    EVENT_COUNTER,       /* about the counter's name; data: a double */
    EVENT_BLOCK,         /* stamp: an address; payload: enum block_action */
    EVENT_CONTINUE = 10, /* about the name of a zone whose call was suspended */
    EVENT_TASK_BEGIN,    /* about the task's name */
    EVENT_TASK_END,      /* payload: the index of the task's begin */
    EVENT_TASK_ENTER,    /* likewise */
    EVENT_ESCAPE = KIND_MASK - 1,
    EVENT_LEAVE, /* payload: the index of the zone's begin */

    EVENT_MARK = ESCAPED(1), /* payload: how many frames have ended, for the thread that marks */
    EVENT_OWN_FRAME = ESCAPED(2),     /* payload: on a late channel, the mark that ends the frame */
    EVENT_PAUSE = ESCAPED(3),         /* payload: the enum pause_reason that begins */
    EVENT_RESUME = ESCAPED(4),        /* payload: the enum pause_reason that ends */
    EVENT_OWNER = ESCAPED(5),         /* stamp: a thread's id; payload: enum channel_flag */
    EVENT_RELEASE = ESCAPED(6),       /* the thread has ended, or the channel is closed */
    EVENT_TEXT = ESCAPED(7),          /* payload: enum text_use; data: the text */
    EVENT_TASK_LEAVE = ESCAPED(20),   /* payload: as much of that index as fits */
    EVENT_TASK_TEXT = ESCAPED(21),    /* data: the task's token, and then the text */
    EVENT_PIECE = ESCAPED(22),        /* data: a struct zone_piece */
    EVENT_STACK_LEAVE = ESCAPED(40),  /* payload: its stack pointer (parked.h) */
    EVENT_STACK_RETURN = ESCAPED(41), /* likewise */
    EVENT_CPU_READING =
        ESCAPED(8),          /* payload: 1 for the channel's first; data: a struct cpu_reading */
    EVENT_TURN = ESCAPED(9), /* payload: how many frames have ended; data: its number (turns.h) */
    EVENT_LOCK =
        ESCAPED(30), /* payload: enum lock_step; data: a struct lock_attempt, or its address */
};

enum { MAX_EVENT_DATA_BYTES = MAX_NAME_BYTES };

/* In a mark's payload: its stamp is the sampled clock's, and so earlier than the mark. */
#define MARK_IS_SAMPLED (UINT64_C(1) << 47)

enum pause_reason { PAUSE_OWN_COST = 1 << 0, PAUSE_UNBOUND = 1 << 1 };
enum text_use { TEXT_MESSAGE, TEXT_NOTE };

struct event {
    _Alignas(16) _Atomic uint64_t stamp; /* relaxed: `body` publishes it */
    _Atomic uint64_t body;               /* released by ring_fill, acquired by event_read_body */
};

static inline uint64_t event_body(enum event_kind kind, uint64_t payload)
{
    return payload << ((int)kind > KIND_MASK ? ESCAPED_KIND_BITS : KIND_BITS) | kind;
}

static inline uint64_t event_about(enum event_kind kind, const void *name)
{
    _Static_assert(_Alignof(struct name) > KIND_MASK, "a name's address leaves room for a kind");
    assert((int)kind < KIND_MASK);
    return (uintptr_t)name + kind;
}

/* A token is a begin's index, in the payload's place. No other number can make another kind. */
static inline uint64_t event_leave(uint64_t token)
{
    _Static_assert((int)EVENT_LEAVE == KIND_MASK, "this kind covers all others");
    return token | EVENT_LEAVE;
}

static inline uint64_t event_task_leave(uint64_t token)
{
    return event_body(EVENT_TASK_LEAVE, token >> KIND_BITS);
}

/* Its kind, or EVENT_ESCAPE. */
static inline enum event_kind event_short_kind(uint64_t body)
{
    return (enum event_kind)(body & KIND_MASK);
}

static inline unsigned event_kind_bits(uint64_t body)
{
    return event_short_kind(body) == EVENT_ESCAPE ? ESCAPED_KIND_BITS : KIND_BITS;
}

static inline enum event_kind event_kind_of(uint64_t body)
{
    return (enum event_kind)(body & ((1U << event_kind_bits(body)) - 1));
}

static inline uint64_t event_payload(uint64_t body)
{
    return body >> event_kind_bits(body);
}

static inline struct name *event_name(uint64_t body)
{
    return name_at(body - event_short_kind(body));
}

/* Whether its stamp is a time, in ticks, that the fold moves on to. */
static inline bool event_is_timed(uint64_t body)
{
    enum event_kind kind = event_kind_of(body);
    return kind != EVENT_NONE && kind != EVENT_DATA && kind != EVENT_OWNER &&
           kind != EVENT_CPU_READING && kind != EVENT_BLOCK;
}

/* How many slots an event with so much data takes. */
static inline uint64_t event_slots(size_t data_bytes)
{
    return 1 + (data_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* 0 while the slot is not filled. */
ALWAYS_INLINE uint64_t event_read_body(const struct event *event)
{
    return atomic_load_explicit(&event->body, memory_order_acquire);
}

ALWAYS_INLINE uint64_t event_read_stamp(const struct event *event)
{
    return atomic_load_explicit(&event->stamp, memory_order_relaxed);
}

/* For the fold, once it has taken the event. The ring's limit publishes that. */
ALWAYS_INLINE void event_clear(struct event *event)
{
    atomic_store_explicit(&event->body, 0, memory_order_relaxed);
}

#endif
