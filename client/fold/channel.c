#include "client/fold/channel.h"

#include "client/base/clock.h"
#include "client/base/problems.h"
#include "client/base/sampling.h"
#include "client/fold/call_counts.h"
#include "client/fold/functions.h"
#include "client/fold/stalls.h"
#include "client/os/lock.h"
#include "client/os/memory.h"
#include "client/os/time.h"

#include <string.h>

enum {
    FREE_WORDS = CHANNEL_LIMIT / 64,
    NAMES_TRIED = 64,
    RING_GROWTH = 4,
    PIECE_EVENTS = 1 << 13,
    WRITERS_SHARE_EVENTS = MAX_RING_EVENTS / 8,
    /* A few times what a piece takes. Whoever needs longer has lost its core. */
    PIECE_PATIENCE_NS = 400 * 1000,
    GROWN_EVENTS_LIMIT = 4 << 20, /* of all rings together: 64 MiB */
    SPANS_OF_ALL_CHANNELS = 1 << 20,
    MIN_SPANS_OF_A_CHANNEL = 256,
};

/* A release store or RMW on the first two hands a channel to the acquire that finds it. */
static _Atomic(struct channel *) channels[CHANNEL_LIMIT];
static _Atomic uint64_t free_bits[FREE_WORDS];
static _Atomic uint32_t made;         /* relaxed */
static _Atomic uint64_t grown_events; /* relaxed */

uint32_t channels_count(void)
{
    uint32_t count = atomic_load_explicit(&made, memory_order_relaxed);
    return count < CHANNEL_LIMIT ? count : CHANNEL_LIMIT;
}

struct channel *channels_at(uint32_t index)
{
    return atomic_load_explicit(&channels[index], memory_order_acquire);
}

static struct channel *make_channel(struct marks *marks)
{
    if (channels_count() == CHANNEL_LIMIT) {
        problem_add(PROBLEM_CHANNEL_LIMIT, 1);
        return NULL;
    }
    size_t size = sizeof(struct channel) + MIN_RING_EVENTS * sizeof(struct event);
    struct channel *channel = os_map(size);
    bool made_fold = channel && fold_init(&channel->fold, marks, 0);
    uint32_t index = made_fold ? atomic_fetch_add_explicit(&made, 1, memory_order_relaxed) : 0;
    if (!made_fold || index >= CHANNEL_LIMIT) {
        problem_add(made_fold ? PROBLEM_CHANNEL_LIMIT : PROBLEM_OUT_OF_MEMORY, 1);
        if (channel) {
            fold_release(&channel->fold);
            os_unmap(channel, size);
        }
        return NULL;
    }
    /* Indexes start far apart, so that a token from another channel matches no call in this one. */
    channel->fold.tail = (uint64_t)(index + 1) << CHANNEL_INDEX_SHIFT;
    channel->index = index;
    channel->ring.channel = channel->gate.channel = channel;
    ring_start(&channel->ring, (struct event *)(channel + 1), MIN_RING_EVENTS, channel->fold.tail);
    os_reset_lock(&channel->lock);
    atomic_store_explicit(&channels[index], channel, memory_order_release);
    return channel;
}

static bool claim_free(uint32_t index)
{
    uint64_t bit = UINT64_C(1) << index % 64;
    return atomic_fetch_and_explicit(&free_bits[index / 64], ~bit, memory_order_acquire) & bit;
}

/* With a name, it looks at a few for one that had it. */
static struct channel *take_free(struct name *name)
{
    unsigned tried = 0;
    for (uint32_t word = 0; word * 64 < channels_count() && tried < NAMES_TRIED; word++) {
        uint64_t bits = atomic_load_explicit(&free_bits[word], memory_order_acquire);
        for (; bits && tried < NAMES_TRIED; bits &= bits - 1) {
            uint32_t index = word * 64 + (uint32_t)__builtin_ctzll(bits);
            struct channel *channel = channels_at(index);
            if (name && atomic_load_explicit(&channel->name, memory_order_relaxed) != name) {
                tried++;
            } else if (claim_free(index)) {
                return channel;
            }
        }
    }
    return NULL;
}

struct channel *channels_take(struct marks *marks, struct name *name, uint32_t flags)
{
    /* A late channel's fold runs on another clock, so it is neither reused nor reusable. */
    struct channel *channel = NULL;
    if (!(flags & CHANNEL_LATE)) {
        channel = take_free(name);
        channel = channel ? channel : take_free(NULL);
    }
    channel = channel ? channel : make_channel(marks);
    if (channel) {
        channel->flags = flags;
        channel_forget_reading(channel);
        channel->entry = flags & CHANNEL_REALTIME ? &channel->gate : &channel->ring;
        channel->realtime.depth = channel->realtime.dropped_depth = 0;
        atomic_store_explicit(&channel->name, name, memory_order_relaxed);
    }
    return channel;
}

void channels_give_back(struct channel *channel)
{
    atomic_store_explicit(&channel->thread, 0, memory_order_relaxed);
    if (!(channel->flags & CHANNEL_LATE)) {
        atomic_fetch_or_explicit(&free_bits[channel->index / 64],
                                 UINT64_C(1) << channel->index % 64, memory_order_release);
    }
}

void channels_abandon(struct channel *channel)
{
    claim_free(channel->index);
    atomic_store_explicit(&channels[channel->index], NULL, memory_order_release);
}

void channel_drain_to(struct channel *channel, uint64_t head, uint64_t last_cut,
                      uint64_t patience_ticks)
{
    struct fold *fold = &channel->fold;
    if (fold->tail < head) {
        size_t share = SPANS_OF_ALL_CHANNELS / channels_count();
        share = share > MAX_TIMELINE_SPANS ? MAX_TIMELINE_SPANS : share;
        fold->extras.span_limit = share < MIN_SPANS_OF_A_CHANNEL ? MIN_SPANS_OF_A_CHANNEL : share;

        uint64_t now = clock_exact();
        struct fold_bounds bounds = {
            .horizon = now,
            .mark_count = marks_pass(fold->marks, now),
            .last_cut = last_cut,
            .abandoned_before = patience_ticks == 0    ? UINT64_MAX
                                : patience_ticks < now ? now - patience_ticks
                                                       : 0,
        };
        /* Room is given back piece by piece, so that the writer can go on meanwhile. */
        for (bounds.head = fold->tail; bounds.head < head;) {
            bool goes_well = fold->tail >= bounds.head && fold->tail + PIECE_EVENTS < head;
            bounds.head = goes_well ? fold->tail + PIECE_EVENTS : head;
            fold_events(fold, &channel->ring, bounds);
            ring_free_to(&channel->ring, fold->tail);
            sampling_help();
        }
    }
}

void channel_drain(struct channel *channel, uint64_t last_cut, uint64_t patience_ticks)
{
    channel_drain_to(channel, ring_head(&channel->ring), last_cut, patience_ticks);
}

void channel_cut_through(struct channel *channel, uint64_t head, uint64_t through,
                         uint64_t patience_ticks)
{
    struct fold *fold = &channel->fold;
    struct cpu_reading reading;
    bool is_blocked;
    /* One that was made while a frame was being sealed has missed that, and would lag ever after.
     */
    uint64_t sealed = atomic_load_explicit(&fold->marks->sealed, memory_order_relaxed);
    if (fold->cuts < sealed) {
        fold->cuts = sealed;
        call_counts_end_frame(fold, true, false);
    }
    channel_drain_to(channel, head, through, patience_ticks);
    uint64_t now = fold->cuts < through ? clock_exact() : 0;
    if (now && fold->tail == head &&
        stalls_lack_reading(fold, marks_get(fold->marks, through - 1, now).ticks)) {
        bool is_read =
            clock_is_running() && stalls_read_from_outside(fold, now, &reading, &is_blocked);
        if (ring_head(&channel->ring) != head) {
            /* It has woken meanwhile and taken a reading of its own, and may even have ended. */
            channel_drain(channel, through, patience_ticks);
        } else if (is_read) {
            stalls_take_outside_reading(fold, reading, is_blocked);
        }
    }
    fold_cut_through(fold, through);
}

bool channel_lock_unless_room(struct channel *channel, uint64_t events)
{
    uint64_t deadline_ns = 0;
    while (!os_try_lock(&channel->lock)) {
        uint64_t now_ns = os_monotonic_ns();
        deadline_ns = deadline_ns ? deadline_ns : now_ns + PIECE_PATIENCE_NS;
        if (ring_room(&channel->ring) >= events) {
            return false;
        }
        /* The lock comes free only after the whole ring, and room after each piece. */
        if (now_ns > deadline_ns && os_lock_within(&channel->lock, PIECE_PATIENCE_NS)) {
            break;
        }
        cpu_wait_a_moment();
    }
    return true;
}

/* What a ring that is full grows to, which may be what it is. */
static uint64_t next_capacity(uint64_t capacity)
{
    uint64_t grown = atomic_load_explicit(&grown_events, memory_order_relaxed);
    if (capacity < MAX_RING_EVENTS) {
        return grown < GROWN_EVENTS_LIMIT ? capacity * RING_GROWTH : capacity;
    }
    bool samples_functions =
        functions_source() &&
        atomic_load_explicit(&clock_word, memory_order_relaxed) > CLOCK_READ_SYSTEM;
    return samples_functions && grown + SAMPLED_RING_EVENTS <= GROWN_EVENTS_LIMIT
               ? SAMPLED_RING_EVENTS
               : capacity;
}

void channel_make_room(struct channel *channel, uint64_t slots)
{
    struct ring *ring = &channel->ring;
    uint64_t capacity = ring_capacity(ring);
    uint64_t head = ring_head(ring);
    uint64_t wanted = ring_room(ring) < slots ? next_capacity(capacity) : capacity;
    /* Only an empty ring can grow. Of one that cannot, most is left for the worker. */
    uint64_t kept =
        wanted == capacity && capacity >= MAX_RING_EVENTS ? capacity - WRITERS_SHARE_EVENTS : 0;
    channel_drain_to(channel, head - kept, UINT64_MAX, UINT64_MAX);
    if (ring_room(ring) < slots) {
        channel_drain_to(channel, head, UINT64_MAX, 0);
    }
    channel_grow(channel, wanted);
}

void channel_grow(struct channel *channel, uint64_t events)
{
    struct ring *ring = &channel->ring;
    assert(events <= SAMPLED_RING_EVENTS);
    uint64_t capacity = ring_capacity(ring);
    if (events <= capacity || ring_head(ring) != channel->fold.tail) {
        return;
    }
    struct event *grown = os_map(events * sizeof *grown);
    if (!grown) {
        return;
    }
    if (events > MAX_RING_EVENTS) {
        os_use_large_pages(grown, events * sizeof *grown);
    }
    os_prefault(grown, events * sizeof *grown);
    struct event *old = ring->events;
    ring_start(ring, grown, events, channel->fold.tail);
    atomic_fetch_add_explicit(&grown_events, events - capacity, memory_order_relaxed);
    if (capacity > MIN_RING_EVENTS) {
        /* An edge that was given up could still write there, so the addresses stay valid. */
        os_discard(old, capacity * sizeof *old);
    }
}
