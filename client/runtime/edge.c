#include "client/runtime/edge.h"

#include "client/os/lock.h"
#include "client/runtime/cpu_readings.h"
#include "client/runtime/put.h"
#include "client/runtime/realtime.h"
#include "client/runtime/roll.h"
#include "client/runtime/runtime.h"

uint64_t edge_put(struct ring *ring, uint64_t stamp, uint64_t body)
{
    return edge_put_exact_in_line(
        (struct edge_plan){.put_slowly = edge_put_slowly, .needs_token = true}, ring, stamp, body);
}

uint64_t edge_now(struct ring *ring, uint64_t body)
{
    return edge_put(ring, clock_now(), body);
}

/* For the thread's first event, or the first since a fork. */
static struct channel *prepare(struct channel *channel)
{
    struct channel *bound = thread_channel(NULL);
    channel = bound && channel ? channel : bound;
    return channel && channels_at(channel->index) ? channel : NULL;
}

static bool changes_binding(uint64_t body)
{
    return event_kind_of(body) == EVENT_PAUSE || event_kind_of(body) == EVENT_RESUME;
}

static bool begins_call(uint64_t body)
{
    enum {
        KINDS = 1 << EVENT_BEGIN | 1 << EVENT_ENTER | 1 << EVENT_CONTINUE | 1 << EVENT_TASK_BEGIN
    };
    return KINDS >> event_short_kind(body) & 1;
}

static uint64_t put_slowly(struct ring *ring, uint64_t stamp, uint64_t body, struct bytes data)
{
    struct channel *channel = ring->channel;
    if (!ring_is_open(ring)) {
        ring_close(ring); /* which takes the void claims back */
    }
    if (roll_is_stray_child()) {
        return 0;
    }
    if (!channel || atomic_load_explicit(&channel->inherited, memory_order_acquire)) {
        channel = prepare(channel);
        if (!channel) {
            return 0;
        }
        ring = channel->entry;
        stamp = event_is_timed(body) ? clock_now() : stamp;
    } else if (ring == &channel->gate && channel->entry != ring && !changes_binding(body)) {
        /* The gate stood in for the ring since a fork, and another thread has restarted it. */
        this_thread.ring = this_thread.ring == ring ? channel->entry : this_thread.ring;
        ring = channel->entry;
    }
    if (ring == &channel->gate) {
        return data.size ? realtime_put_long(channel, stamp, body, data)
                         : realtime_put(channel, stamp, body);
    }
    if (event_is_timed(body)) {
        /* A reading takes microseconds, which are no part of the call that it comes before. */
        uint64_t after = cpu_readings_put_if_due(channel, stamp);
        stamp = begins_call(body) ? after : stamp;
    }
    uint64_t position = put_with_data(channel, stamp, body, data);
    if (atomic_load_explicit(&runtime.worker_rests, memory_order_relaxed) &&
        thread_may_call_system() &&
        atomic_exchange_explicit(&runtime.worker_rests, false, memory_order_relaxed)) {
        os_wake(&runtime.worker_wake);
    }
    if (own_threads_are_due()) {
        thread_offer_start(START_AT_EVENT);
    }
    return position;
}

uint64_t edge_put_slowly(struct ring *ring, uint64_t stamp, uint64_t body)
{
    return put_slowly(ring, stamp, body, (struct bytes){0});
}

void edge_put_long(struct ring *ring, uint64_t body, struct bytes data)
{
    uint64_t stamp = clock_now();
    if (stamp > ring_deadline(ring) || !ring_is_open(ring) ||
        !ring_put_long(ring, stamp, body, data)) {
        put_slowly(ring, stamp, body, data);
    }
}
