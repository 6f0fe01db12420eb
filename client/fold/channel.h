/*
 * A stack of zones: a ring, its fold, and the lock around that.
 *
 * Channels are never freed. One whose thread has ended, or that was closed, goes to the next owner
 * with its call paths, so memory follows how many there are at once and not how many there were.
 */
#ifndef CLIENT_FOLD_CHANNEL_H
#define CLIENT_FOLD_CHANNEL_H

#include "client/fold/fold.h"
#include "client/os/lock.h"

enum { CHANNEL_LIMIT = 1 << 14, REALTIME_DEPTH_LIMIT = 128 };

/* The index of an event has that of its channel, plus 1, above so many bits. */
enum { CHANNEL_INDEX_SHIFT = 44 };

static inline size_t channel_index_of_token(uint64_t token)
{
    return (token / sizeof(struct event) >> CHANNEL_INDEX_SHIFT) - 1;
}

struct channel {
    struct ring ring;
    /* A ring that is always closed. A real-time channel's edges use it to reach their own code. */
    struct ring gate;

    /* The owner's. `entry` is the ring that its edges go to. */
    alignas(CACHE_LINE_BYTES) struct ring *entry;
    uint32_t index;
    uint32_t flags; /* enum channel_flag */
    bool strict;    /* every edge takes the slow path */
    /* From the parent process, and not yet restarted. Clearing it releases all that the restart
     * did. */
    _Atomic bool inherited;
    struct cpu_reading reading; /* the latest of the thread that is bound to it */
    struct {
        uint32_t depth;
        uint32_t dropped_depth;
        uint64_t tokens[REALTIME_DEPTH_LIMIT];
    } realtime;
    struct held_locks held;

    /* Of a custom one: its handle and each thread bound to it. The last to let go acquires it. */
    _Atomic uint32_t holders;

    /* Relaxed. */
    _Atomic uint32_t generation; /* odd while it is open as a custom channel */
    _Atomic uint32_t thread;     /* while it is a thread's own */
    _Atomic bool thread_ending;  /* nothing will say when that thread has ended */
    _Atomic uint8_t name_looks;  /* how many more times to see if that thread has got a name */
    _Atomic(struct name *) name;
    _Atomic uint64_t reading_ticks; /* what its readings have cost */

    /* Held only to fold, never across I/O. A program's thread first blocks its signals. */
    alignas(CACHE_LINE_BYTES) struct os_lock lock;
    struct fold fold;
};

/* For the writer: its next edge takes a first reading. */
static inline void channel_forget_reading(struct channel *channel)
{
    channel->reading = (struct cpu_reading){0};
    ring_set_deadline(&channel->ring, 0);
}

/* How many there are. One that is still being made is NULL. */
uint32_t channels_count(void);
struct channel *channels_at(uint32_t index);

/* A free channel, by preference one that had this name. NULL at the limit or out of memory. */
struct channel *channels_take(struct marks *marks, struct name *name, uint32_t flags);
void channels_give_back(struct channel *channel);

/* Takes one whose fold could not be restarted out of use for good. */
void channels_abandon(struct channel *channel);

/*
 * For the writer, whose ring is full: takes the lock, or returns false once the fold that has it
 * has made room for this many events. It spins at first, as waking takes longer than that.
 */
bool channel_lock_unless_room(struct channel *channel, uint64_t events);

/* The rest need the lock. */

/*
 * Folds what has been published, up to `last_cut` marks. With `patience_ticks` of 0 no unfilled
 * slot holds it up; else one is given up once later events are that old.
 */
void channel_drain(struct channel *channel, uint64_t last_cut, uint64_t patience_ticks);
/* The same, but only the events before index `head`. */
void channel_drain_to(struct channel *channel, uint64_t head, uint64_t last_cut,
                      uint64_t patience_ticks);

/*
 * For a collector of frames: folds the events before `head`, and passes the first `through` marks.
 * A thread that is inside a gap at the last of them has its CPU time read for it.
 */
void channel_cut_through(struct channel *channel, uint64_t head, uint64_t through,
                         uint64_t patience_ticks);

/* For the writer: folds until so many slots are free, and grows a ring that lacked them. */
void channel_make_room(struct channel *channel, uint64_t slots);

/* For the writer: grows the ring to `events` if it is smaller and has no event in it. */
void channel_grow(struct channel *channel, uint64_t events);

#endif
