#include "client/record/hooks.h"

#include "client/host/log.h"
#include "client/os/lock.h"
#include "client/runtime/edge.h"
#include "client/runtime/heartbeat.h"
#include "client/runtime/runtime.h"

#include <string.h>

static void grow_ring(void)
{
    enum { MOST_CHANNELS_GROWN = 8 };
    struct channel *channel = thread_may_call_system() ? thread_channel(NULL) : NULL;
    if (!channel || channel->index >= MOST_CHANNELS_GROWN ||
        ring_capacity(&channel->ring) >= MAX_RING_EVENTS) {
        return;
    }
    struct guard guard = guard_enter();
    os_lock(&channel->lock);
    channel_drain(channel, UINT64_MAX, UINT64_MAX);
    channel_grow(channel, MAX_RING_EVENTS);
    os_unlock(&channel->lock);
    guard_leave(&guard);
}

static bool fold_rings(void)
{
    enum { PIECE_EVENTS = 1 << 15 };
    bool has_more = false;
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        if (channel) {
            os_lock(&channel->lock);
            uint64_t head = ring_head(&channel->ring), end = channel->fold.tail + PIECE_EVENTS;
            channel_drain_to(channel, smaller(head, end), UINT64_MAX, UINT64_MAX);
            has_more |= channel->fold.tail >= end;
            os_unlock(&channel->lock);
        }
    }
    return has_more;
}

static bool attach(const struct function_source *source)
{
    const struct function_source *first = functions_source();
    return (!first && atomic_compare_exchange_strong(&function_source, &first, source)) ||
           first == source;
}

static _Atomic bool any_hook_has_run;

static void hook_has_run(void)
{
    clock_start_detour();
    atomic_store(&any_hook_has_run, true);
    problem_forget(PROBLEM_NOT_INSTRUMENTED);
}

static void expect(bool is_doubtful)
{
    if (is_doubtful && problem_count(PROBLEM_NOT_INSTRUMENTED) == 0) {
        problem_add(PROBLEM_NOT_INSTRUMENTED, 1);
    }
    if (!is_doubtful || atomic_load(&any_hook_has_run)) {
        problem_forget(PROBLEM_NOT_INSTRUMENTED);
    }
    if (thread_channel(NULL)) {
        atomic_store_explicit(&function_edge_ticks, (uint64_t)heartbeat_edge_ticks(),
                              memory_order_relaxed);
    }
}

static double zone_cost_ns(void)
{
    return heartbeat_zone_cost_ns(runtime.sender);
}

static void complain(const char *variable, const char *value, const char *expected)
{
    struct guard guard = guard_enter();
    log_later(LOG_ALWAYS, "ignoring %s='%.80s': %s", variable, value, expected);
    guard_leave(&guard);
}

static void show_life(void)
{
    atomic_fetch_add_explicit(&runtime.worker_passes, 1, memory_order_release);
}

const struct hook_services *iprof_internal_hook_services(const char *release)
{
    static const struct hook_services services = {
        attach,     expect,       hook_has_run,          grow_ring,
        fold_rings, names_intern, problem_add,           complain,
        show_life,  clock_exact,  os_own_threads_cpu_ns, zone_cost_ns};
    return strcmp(release, IPROF_RELEASE) == 0 ? &services : NULL;
}

uint64_t iprof_internal_put_slowly(struct ring *ring, uint64_t stamp, uint64_t body)
{
    return edge_put_slowly(ring, stamp, body);
}

uint64_t iprof_internal_now(struct ring *ring, uint64_t body)
{
    return edge_now(ring, body);
}
