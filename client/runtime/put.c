#include "client/runtime/put.h"

#include "client/base/clock.h"
#include "client/base/problems.h"
#include "client/host/guard.h"
#include "client/host/log.h"
#include "client/os/lock.h"
#include "client/os/thread.h"
#include "client/runtime/realtime.h"
#include "client/runtime/roll.h"
#include "client/runtime/runtime.h"

#include <stdlib.h>

enum { OWN_COST_EVENTS = 2 };

static void record_own_cost(struct channel *channel, uint64_t since)
{
    struct ring *ring = &channel->ring;
    if (!(channel->flags & CHANNEL_LATE) && ring_room(ring) >= OWN_COST_EVENTS) {
        ring_put(ring, since, event_body(EVENT_PAUSE, PAUSE_OWN_COST));
        ring_put(ring, clock_now(), event_body(EVENT_RESUME, PAUSE_OWN_COST));
    }
}

/* The position of an event without data, something but 0 for one with, or 0 if it does not fit. */
static uint64_t put(struct ring *ring, uint64_t stamp, uint64_t body, struct bytes data)
{
    return data.size ? ring_put_long(ring, stamp, body, data) : ring_put(ring, stamp, body);
}

/* Only the worker can apply the block logs, so threads that allocate must not outrun it. */
static void let_worker_catch_up(struct turns *turns)
{
    enum { NAP_NS = 500 * 1000, MOST_NAPS = 4000 };
    _Atomic uint32_t never = 0;
    for (int naps = 0;
         atomic_load_explicit(&turns->unsettled_records, memory_order_relaxed) > PATIENT_RECORDS &&
         !atomic_load_explicit(&turns->worker_is_stuck, memory_order_relaxed);
         naps++) {
        if (naps == MOST_NAPS) {
            atomic_store_explicit(&turns->worker_is_stuck, true, memory_order_relaxed);
        }
        os_wake(&runtime.worker_wake);
        os_wait(&never, 0, NAP_NS);
    }
}

/* The ring is full, so its writer folds it unless the worker does. In strict mode it always is. */
static uint64_t fold_and_put(struct channel *channel, uint64_t stamp, uint64_t body,
                             struct bytes data)
{
    struct ring *ring = &channel->ring;
    uint64_t since = event_is_timed(body) ? stamp : clock_now();
    struct guard guard = guard_enter();
    uint64_t unmatched = problem_count(PROBLEM_UNMATCHED_END);
    bool strict = channel->strict;
    uint64_t slots = event_slots(data.size);
    if (ring->turn.marks) {
        let_worker_catch_up(&ring->turn.marks->turns);
    }
    bool folds = channel_lock_unless_room(channel, strict ? UINT64_MAX : slots + OWN_COST_EVENTS);
    if (folds) {
        if (ring_capacity(ring) >= MAX_RING_EVENTS &&
            atomic_exchange_explicit(&runtime.worker_would_help, false, memory_order_relaxed)) {
            os_wake(&runtime.worker_wake);
        }
        channel_make_room(channel, slots);
    }
    uint64_t position = put(ring, stamp, body, data);
    if (strict) {
        channel_drain(channel, UINT64_MAX, UINT64_MAX);
    }
    /* Under the lock, so that no cut gives part of a long fold to the open zone. */
    record_own_cost(channel, since);
    if (strict) {
        ring_close(ring);
    }
    if (folds) {
        os_unlock(&channel->lock);
    }
    guard_leave(&guard);
    enum event_kind kind = event_kind_of(body);
    if (strict && (kind == EVENT_END || kind == EVENT_LEAVE) &&
        problem_count(PROBLEM_UNMATCHED_END) != unmatched) {
        log_now("iprof", LOG_ALWAYS, "a zone was ended that is not open, and IPROF_STRICT is set");
        abort();
    }
    return position;
}

uint64_t put_with_data(struct channel *channel, uint64_t stamp, uint64_t body, struct bytes data)
{
    uint64_t position = channel->strict ? 0 : put(&channel->ring, stamp, body, data);
    return position || roll_is_stray_child() ? position : fold_and_put(channel, stamp, body, data);
}

uint64_t put_on_ring(struct channel *channel, uint64_t stamp, uint64_t body)
{
    return put_with_data(channel, stamp, body, (struct bytes){0});
}

uint64_t put_on_entry(struct channel *channel, uint64_t stamp, uint64_t body)
{
    return channel->entry == &channel->gate ? realtime_put(channel, stamp, body)
                                            : put_on_ring(channel, stamp, body);
}
