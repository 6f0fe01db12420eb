/*
 * What a channel has to say about contended locks. A waiter logs the two ends of its wait, and a
 * holder logs that it lets go while others wait. The worker joins the logs (send/lock_waits.h).
 */
#ifndef CLIENT_FOLD_LOCK_LOG_H
#define CLIENT_FOLD_LOCK_LOG_H

#include "client/base/cpu.h"
#include "client/base/names.h"
#include "protocol/buffer.h"

/* Of steps with one stamp, the worker takes the first in this order first. */
enum lock_step {
    LOCK_AWAITED,
    LOCK_RELEASED,
    LOCK_TAKEN,
    LOCK_GIVEN_UP,
    LOCK_WAS_FREE, /* the wait that the program announced was none */
};

/* The data of LOCK_AWAITED. The other steps have only the address. */
struct lock_attempt {
    uintptr_t address;
    uintptr_t place;      /* in the code */
    uintptr_t owner_word; /* where the lock keeps its holder's thread id, or 0 */
    struct name *name;    /* or NULL */
    uint32_t owner;       /* that id at the start, or 0 */
    uint32_t has_timeout;
};

struct lock_record {
    uint64_t at;
    uint32_t step;
    uint32_t path;
    union {
        struct lock_attempt attempt;
        struct {
            uintptr_t address;
            /* A call that ended just before: a scope's zone often ends before its lock guard. */
            uint64_t callee_start, callee_end;
            uint32_t callee;
        } release;
    };
};

struct lock_log {
    struct buffer records;
    uint64_t previous_event; /* when the fold took the one before this */
    bool is_waiting;
    uint64_t counted_to; /* on the clock of open calls */
};

enum { HELD_LOCK_LIMIT = 8 };

/* The locks that a channel holds and that do not know so. Its owner writes; all is relaxed. */
struct held_locks {
    _Atomic uintptr_t addresses[HELD_LOCK_LIMIT]; /* 0 for a free place */
    uintptr_t awaited;                            /* one of the program's own, or 0 */
    uint32_t releases_seen;                       /* in its bucket, when that wait began */
};

/* The place that has this address, or NULL. Most threads use only the first. */
ALWAYS_INLINE _Atomic uintptr_t *held_locks_find(struct held_locks *held, uintptr_t address)
{
    _Atomic uintptr_t *place = held->addresses;
    while (UNLIKELY(atomic_load_explicit(place, memory_order_relaxed) != address)) {
        if (++place == held->addresses + HELD_LOCK_LIMIT) {
            return NULL;
        }
    }
    return place;
}

/* A full list forgets its first, which may be a lock that another thread has released. */
ALWAYS_INLINE void held_locks_add(struct held_locks *held, uintptr_t address)
{
    _Atomic uintptr_t *place = held_locks_find(held, 0);
    atomic_store_explicit(place ? place : held->addresses, address, memory_order_relaxed);
}

ALWAYS_INLINE void held_locks_remove(struct held_locks *held, uintptr_t address)
{
    _Atomic uintptr_t *place = held_locks_find(held, address);
    if (place) {
        atomic_store_explicit(place, 0, memory_order_relaxed);
    }
}

#endif
