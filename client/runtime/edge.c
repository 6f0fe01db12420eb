#include "client/runtime/edge.h"

#include "client/base/platform.h"
#include "client/base/problems.h"
#include "client/host/log.h"
#include "client/runtime/realtime.h"
#include "client/runtime/runtime.h"

#include <stdlib.h>

uint64_t edge_now_slowly(struct ring *ring, uint64_t body)
{
    return edge_put(ring, clock_exact(), body);
}

enum { OWN_COST_EVENTS = 2 };

static void record_own_cost(struct channel *channel, uint64_t since, uint64_t limit)
{
    struct ring *ring = &channel->ring;
    if (!(channel->flags & CHANNEL_LATE) &&
        atomic_load_explicit(&ring->head, memory_order_relaxed) + OWN_COST_EVENTS <= limit) {
        ring_put(ring, cpu_claim(&ring->head), since, event_body(EVENT_PAUSE, PAUSE_OWN_COST));
        ring_put(ring, cpu_claim(&ring->head), clock_now(),
                 event_body(EVENT_RESUME, PAUSE_OWN_COST));
    }
}

/* The ring is full, so its writer folds it unless the worker does. In strict mode it always is. */
static void fold_and_put(struct channel *channel, uint64_t index, uint64_t stamp, uint64_t body)
{
    struct ring *ring = &channel->ring;
    uint64_t since = event_kind_of(body) < EVENT_TEXT_PART ? stamp : clock_now();
    struct guard guard = guard_enter();
    uint64_t unmatched = problem_count(PROBLEM_UNMATCHED_END);
    bool strict = false;
    if (channel_lock_unless_room(channel, index + OWN_COST_EVENTS)) {
        if (ring_capacity(ring) == MAX_RING_EVENTS &&
            atomic_exchange_explicit(&runtime.worker_would_help, false, memory_order_relaxed)) {
            platform_wake(&runtime.worker_wake);
        }
        channel_make_room(channel, index);
        if (index >= channel->fold.tail) {
            ring_put(ring, index, stamp, body);
        }
        strict = channel->strict;
        if (strict) {
            channel_drain(channel, UINT64_MAX, UINT64_MAX);
        }
        /* Under the lock, so that no cut gives part of a long fold to the open zone. */
        record_own_cost(channel, since, channel->fold.tail + ring_capacity(ring) - 1);
        pthread_mutex_unlock(&channel->lock);
    } else {
        ring_put(ring, index, stamp, body);
        record_own_cost(channel, since, atomic_load_explicit(&ring->limit, memory_order_acquire));
    }
    guard_leave(&guard);
    enum event_kind kind = event_kind_of(body);
    if (strict && (kind == EVENT_END || kind == EVENT_LEAVE) &&
        problem_count(PROBLEM_UNMATCHED_END) != unmatched) {
        log_now("iprof", LOG_ALWAYS, "a zone was ended that is not open, and IPROF_STRICT is set");
        abort();
    }
}

/* The thread's first event, or the first since a fork. It is written anew, once all is set up. */
static struct channel *prepare(struct ring *ring, uint64_t index)
{
    struct channel *channel = ring->channel;
    if (channel && ring != &channel->gate) {
        /* The restart must not find a slot that will never be filled. */
        uint64_t head = index + 1;
        atomic_compare_exchange_strong_explicit(&ring->head, &head, index, memory_order_relaxed,
                                                memory_order_relaxed);
    }
    struct channel *bound = thread_channel(NULL);
    channel = bound && channel ? channel : bound;
    return channel && channels_at(channel->index) ? channel : NULL;
}

static bool changes_binding(uint64_t body)
{
    return event_kind_of(body) == EVENT_PAUSE || event_kind_of(body) == EVENT_RESUME;
}

uint64_t edge_put_slowly(struct ring *ring, uint64_t index, uint64_t stamp, uint64_t body)
{
    struct channel *channel = ring->channel;
    if (!channel || atomic_load_explicit(&channel->inherited, memory_order_acquire)) {
        channel = prepare(ring, index);
        if (!channel) {
            return 0;
        }
        ring = channel->entry;
        stamp = event_kind_of(body) < EVENT_TEXT_PART ? clock_now() : stamp;
        index = cpu_claim(&ring->head);
    } else if (ring == &channel->gate && channel->entry != ring && !changes_binding(body)) {
        /* The gate stood in for the ring since a fork, and another thread has restarted it. */
        this_thread.ring = this_thread.ring == ring ? channel->entry : this_thread.ring;
        ring = channel->entry;
        index = cpu_claim(&ring->head);
    }
    if (ring == &channel->gate) {
        return realtime_put(channel, stamp, body);
    }
    if (index < atomic_load_explicit(&ring->limit, memory_order_acquire)) {
        ring_put(ring, index, stamp, body);
    } else {
        fold_and_put(channel, index, stamp, body);
    }
    return index;
}
