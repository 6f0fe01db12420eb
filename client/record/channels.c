/* Custom channels, and the names of threads. */
#include "client/base/problems.h"
#include "client/os/memory.h"
#include "client/runtime/begin.h"
#include "client/runtime/cpu_readings.h"
#include "client/runtime/edge.h"

/* A handle is a number: one that outlives its channel is then found out, and points at nothing. */
static iprof_channel *handle_of(struct channel *channel)
{
    uintptr_t generation = atomic_load_explicit(&channel->generation, memory_order_relaxed);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (iprof_channel *)(generation * CHANNEL_LIMIT + channel->index);
}

static struct channel *open_channel(iprof_channel *handle)
{
    struct channel *channel = channels_at((uint32_t)((uintptr_t)handle % CHANNEL_LIMIT));
    if (channel && handle_of(channel) == handle && (uintptr_t)handle / CHANNEL_LIMIT % 2) {
        return channel;
    }
    if (runtime_state() != RUNTIME_STOPPED) {
        problem_add(PROBLEM_CLOSED_CHANNEL, 1);
    }
    return NULL;
}

void iprof_thread_name(const char *name)
{
    if (runtime_state() == RUNTIME_STOPPED) {
        return;
    }
    struct name *wanted = thread_intern_name(name);
    bool is_first_event = !this_thread.own;
    if (wanted == &unnamed_name || !thread_channel(wanted) || is_first_event || !this_thread.own) {
        return;
    }
    atomic_store_explicit(&this_thread.own->name, wanted, memory_order_relaxed);
    edge_now(&this_thread.own->ring, event_about(EVENT_NAME, wanted));
}

iprof_channel *iprof_channel_open(const char *name, unsigned flags)
{
    struct guard guard = guard_enter();
    struct channel *channel = NULL;
    if (runtime_begin()) {
        own_threads_offer_start(&guard, START_AT_FRAME);
        uint32_t kind = CHANNEL_CUSTOM | (flags & IPROF_REALTIME ? CHANNEL_REALTIME : 0U);
        channel = thread_open_channel(thread_intern_name(name), kind, 0);
    }
    if (channel && (flags & IPROF_REALTIME)) {
        atomic_fetch_add_explicit(&runtime.realtime_channels, 1, memory_order_relaxed);
        os_wake(&runtime.worker_wake); /* it may rest, and the channel's events cannot wake it */
        os_prefault_code();
        names_prefault();
        problem_add(PROBLEM_REALTIME_DROP, 0);
        os_prefault(channel, offsetof(struct channel, lock));
        os_prefault(runtime.marks, sizeof *runtime.marks);
    }
    if (channel) {
        atomic_store_explicit(&channel->holders, 1, memory_order_relaxed);
        atomic_fetch_add_explicit(&channel->generation, 1, memory_order_relaxed);
    }
    guard_leave(&guard);
    return channel ? handle_of(channel) : NULL;
}

/* Around a real-time channel, the thread may not stop to fold its own ring either. */
static void tell_bound(struct channel *channel, enum event_kind kind, bool in_realtime)
{
    if (channel) {
        edge_now(in_realtime ? &channel->gate : channel->entry, event_body(kind, PAUSE_UNBOUND));
    }
}

iprof_channel *iprof_channel_bind(iprof_channel *handle)
{
    struct channel *from = this_thread.bound;
    struct channel *to = handle ? open_channel(handle) : this_thread.own;
    iprof_channel *replaced = from && from != this_thread.own ? handle_of(from) : NULL;
    if (to == from || (handle && !to) || this_thread.guarded) {
        return replaced;
    }
    bool in_realtime = ((from ? from->flags : 0) | (to ? to->flags : 0)) & CHANNEL_REALTIME;
    tell_bound(from, EVENT_PAUSE, in_realtime);
    this_thread.bound = to;
    this_thread.ring = to ? to->entry : &closed_ring;
    if (to) {
        cpu_readings_hand_over(from, to);
    }
    tell_bound(to, EVENT_RESUME, in_realtime);
    if (handle) {
        thread_hold(to);
    }
    if (replaced) {
        thread_let_go(from);
    }
    return replaced;
}

/* NULL for a handle that is not open. */
static struct channel *put_on(iprof_channel *handle, uint64_t body)
{
    struct channel *channel = open_channel(handle);
    if (channel) {
        edge_now(channel->entry, body);
    }
    return channel;
}

void iprof_channel_begin(iprof_channel *channel, iprof_zone *zone)
{
    put_on(channel, event_about(EVENT_BEGIN, zone));
}

void iprof_channel_end(iprof_channel *channel)
{
    put_on(channel, event_body(EVENT_END, 0));
}

void iprof_channel_frame(iprof_channel *handle)
{
    const struct channel *channel = put_on(handle, event_body(EVENT_OWN_FRAME, 0));
    if (channel && !atomic_load_explicit(&runtime.has_own_frame, memory_order_relaxed)) {
        atomic_store_explicit(&runtime.has_own_frame, true, memory_order_seq_cst);
        if (runtime_worker_awaits_mark(clock_exact()) && !(channel->flags & CHANNEL_REALTIME) &&
            thread_may_call_system()) {
            runtime_wake_for_mark();
        }
    }
}

void iprof_channel_close(iprof_channel *handle)
{
    struct channel *channel = open_channel(handle);
    if (!channel) {
        return;
    }
    /* In a forked child, the channel takes no event before the session has begun. */
    if (atomic_load_explicit(&channel->inherited, memory_order_acquire) && !thread_channel(NULL)) {
        return;
    }
    if (this_thread.bound == channel) {
        iprof_channel_bind(NULL);
    }
    atomic_fetch_add_explicit(&channel->generation, 1, memory_order_relaxed);
    if (channel->flags & CHANNEL_REALTIME) {
        atomic_fetch_sub_explicit(&runtime.realtime_channels, 1, memory_order_relaxed);
    }
    thread_let_go(channel);
}

struct iprof_channel_scope_ iprof_channel_enter_(const char *name, int bind)
{
    struct iprof_channel_scope_ scope = {iprof_channel_open(name, 0), NULL, 0};
    if (bind && scope.channel) {
        scope.replaced = iprof_channel_bind(scope.channel);
        scope.bound = 1;
    }
    return scope;
}

void iprof_channel_leave_(struct iprof_channel_scope_ *scope)
{
    if (scope->bound) {
        iprof_channel_bind(scope->replaced);
    }
    if (scope->channel) {
        iprof_channel_close(scope->channel);
    }
}
