#include "client/runtime/cpu_readings.h"

#include "client/base/clock.h"
#include "client/host/guard.h"
#include "client/runtime/put.h"

/* A reading that took longer was preempted. */
enum { LONGEST_READING_NS = 20 * 1000 };

/* For a channel that takes no readings now. On any counter that is less than it takes to be idle.
 */
#define ASK_AGAIN_TICKS (UINT64_C(1) << 21)

static void put_reading(struct channel *channel, bool is_first)
{
    struct cpu_reading reading = channel->reading;
    put_with_data(channel, reading.at, event_body(EVENT_CPU_READING, is_first),
                  (struct bytes){(const char *)&reading, sizeof reading});
}

static uint64_t pass_deadline(struct channel *channel, uint64_t stamp, uint64_t deadline)
{
    struct ring *ring = &channel->ring;
    double ticks_per_ns =
        atomic_load_explicit(&channel->fold.marks->ticks_per_ns, memory_order_relaxed);
    if (ticks_per_ns == 0 || channel != this_thread.bound || !thread_may_call_system() ||
        !clock_is_running()) {
        ring_set_deadline(ring, stamp + ASK_AGAIN_TICKS);
        return stamp;
    }
    ring_set_deadline(ring, stamp + (uint64_t)(CHECK_NS * ticks_per_ns));
    bool is_first = channel->reading.thread == 0;
    if (cpu_reading_renew(&channel->reading, stamp, deadline, ticks_per_ns)) {
        uint64_t now = clock_exact();
        /* Where system calls are slow, as under strace, one reading must not bring on the next. */
        ring_set_deadline(ring, now + (uint64_t)(CHECK_NS * ticks_per_ns));
        uint64_t cost = smaller(now - stamp, (uint64_t)(LONGEST_READING_NS * ticks_per_ns));
        atomic_fetch_add_explicit(&channel->reading_ticks, cost, memory_order_relaxed);
        put_reading(channel, is_first);
        return larger(now, stamp);
    }
    return stamp;
}

uint64_t cpu_readings_put_if_due(struct channel *channel, uint64_t stamp)
{
    uint64_t deadline = ring_deadline(&channel->ring);
    if (stamp > deadline) {
        struct cpu_floating_point programs = cpu_reset_floating_point();
        stamp = pass_deadline(channel, stamp, deadline);
        cpu_set_floating_point(programs);
    }
    return stamp;
}

void cpu_readings_hand_over(const struct channel *from, struct channel *to)
{
    if (!from || from->reading.thread == 0 || to->entry != &to->ring ||
        from->entry != &from->ring) {
        channel_forget_reading(to);
        return;
    }
    ring_set_deadline(&to->ring, ring_deadline(&from->ring));
    /* Fibers that take turns faster than readings come need each one only once. */
    if (to->reading.at != from->reading.at || to->reading.thread != from->reading.thread) {
        to->reading = from->reading;
        put_reading(to, true);
    }
}

uint64_t cpu_readings_cost_ticks(void)
{
    uint64_t ticks = 0;
    for (uint32_t i = 0; i < channels_count(); i++) {
        const struct channel *channel = channels_at(i);
        ticks += channel ? atomic_load_explicit(&channel->reading_ticks, memory_order_relaxed) : 0;
    }
    return ticks;
}
