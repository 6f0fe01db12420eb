/* What an edge tells the fold: a stamp, and a body that holds a kind below a payload. */
#ifndef CLIENT_FOLD_EVENT_H
#define CLIENT_FOLD_EVENT_H

#include "client/base/cpu.h"
#include "client/base/names.h"

enum event_kind {
    EVENT_NONE,
    EVENT_BEGIN,     /* about the zone's name */
    EVENT_END,       /* of the innermost zone */
    EVENT_MARK,      /* payload: how many frames have ended by here, for the thread that marks */
    EVENT_ENTER,     /* an instrumented function, with its site and frame (functions.h) */
    EVENT_EXIT,      /* with its tag and frame */
    EVENT_OWN_FRAME, /* payload: on a late channel, the number of the mark that ends the frame */
    EVENT_PAUSE,     /* payload: the enum pause_reason that begins */
    EVENT_RESUME,    /* payload: the enum pause_reason that ends */
    EVENT_NAME,      /* about the channel's name */
    EVENT_RELEASE,   /* the thread has ended, or the channel is closed */
    EVENT_TEXT,      /* payload: enum text_use, of the text that came before */
    EVENT_TEXT_PART, /* stamp: 8 bytes of text; payload: their offset */
    EVENT_COUNTER,   /* stamp: a double; about the counter's name */
    EVENT_OWNER,     /* stamp: a thread's id; payload: enum channel_flag. A name follows */
    EVENT_LEAVE,     /* payload: the index of the zone's begin */
};

enum { KIND_BITS = 4, KIND_MASK = (1 << KIND_BITS) - 1 };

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
    return payload << KIND_BITS | kind;
}

static inline uint64_t event_about(enum event_kind kind, const void *name)
{
    _Static_assert(_Alignof(struct name) > KIND_MASK, "a name's address leaves room for a kind");
    return (uintptr_t)name + kind;
}

/* A token is a begin's index, in the payload's place. No other number can make another kind. */
static inline uint64_t event_leave(uint64_t token)
{
    _Static_assert((int)EVENT_LEAVE == KIND_MASK, "this kind covers all others");
    return token | EVENT_LEAVE;
}

static inline enum event_kind event_kind_of(uint64_t body)
{
    return (enum event_kind)(body & KIND_MASK);
}

static inline uint64_t event_payload(uint64_t body)
{
    return body >> KIND_BITS;
}

static inline struct name *event_name(uint64_t body)
{
    return name_at(body - event_kind_of(body));
}

/* Whether its stamp is the time, in ticks. */
static inline bool event_is_timed(uint64_t body)
{
    const unsigned untimed =
        1 << EVENT_NONE | 1 << EVENT_TEXT_PART | 1 << EVENT_COUNTER | 1 << EVENT_OWNER;
    return !(untimed >> event_kind_of(body) & 1);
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
