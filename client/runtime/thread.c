#include "client/runtime/thread.h"

#include "client/base/clock.h"
#include "client/os/lock.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/runtime/begin.h"
#include "client/runtime/cpu_readings.h"
#include "client/runtime/put.h"
#include "client/runtime/upkeep.h"

void thread_hold(struct channel *custom)
{
    atomic_fetch_add_explicit(&custom->holders, 1, memory_order_relaxed);
    if (!this_thread.own) {
        os_watch_thread_exit(!(custom->flags & CHANNEL_REALTIME));
    }
}

void thread_let_go(struct channel *custom)
{
    if (atomic_fetch_sub_explicit(&custom->holders, 1, memory_order_acq_rel) == 1) {
        upkeep_release_channel(custom);
    }
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    struct guard guard = guard_enter();
    if (this_thread.bound && runtime_begin()) {
        cpu_readings_put_if_due(this_thread.bound, clock_now());
        if (this_thread.bound != this_thread.own) {
            put_on_entry(this_thread.bound, clock_now(), event_body(EVENT_PAUSE, PAUSE_UNBOUND));
            thread_let_go(this_thread.bound);
        }
        if (this_thread.own) {
            upkeep_release_channel(this_thread.own);
        }
    }
    this_thread.own = this_thread.bound = NULL;
    this_thread.ending = true;
    guard_leave(&guard);
}

void thread_on_load(void)
{
    os_set_thread_exit_handler(on_thread_exit);
}

struct channel *thread_open_channel(struct name *name, uint32_t flags, uint32_t thread)
{
    os_set_thread_exit_handler(on_thread_exit);
    struct channel *channel = channels_take(runtime.marks, name, flags);
    if (!channel) {
        return NULL;
    }
    if (channel->strict != runtime.settings.strict || (flags & CHANNEL_REALTIME)) {
        os_lock(&channel->lock);
        channel->strict = runtime.settings.strict && !(flags & CHANNEL_REALTIME);
        channel_drain(channel, UINT64_MAX, 0);
        channel_grow(channel, flags & CHANNEL_REALTIME ? REALTIME_RING_EVENTS : 0);
        ring_close(&channel->ring);
        os_unlock(&channel->lock);
    }
    for (size_t i = 0; i < HELD_LOCK_LIMIT; i++) {
        atomic_store_explicit(&channel->held.addresses[i], 0, memory_order_relaxed);
    }
    channel->held.awaited = 0;
    put_on_ring(channel, thread, event_body(EVENT_OWNER, flags));
    put_on_ring(channel, flags & CHANNEL_LATE ? 0 : clock_now(), event_about(EVENT_NAME, name));
    return channel;
}

struct name *thread_intern_name(const char *text)
{
    return names_intern(NAME_CHANNEL, &(struct zone_definition){.name = text},
                        thread_may_call_system());
}

static void attach(struct name *name)
{
    char text[THREAD_NAME_BYTES];
    uint32_t id = os_thread_id();
    bool is_main = id == os_process_id();
    bool is_named = name || os_thread_name(id, text);
    if (!name) {
        name = thread_intern_name(is_named ? text : is_main ? "main" : "thread");
    }
    struct channel *channel = thread_open_channel(name, 0, id);
    if (!channel) {
        return;
    }
    this_thread.own = channel;
    if (this_thread.bound) {
        put_on_ring(channel, clock_now(), event_body(EVENT_PAUSE, PAUSE_UNBOUND));
    } else {
        this_thread.bound = channel;
        cpu_readings_put_if_due(channel, clock_now());
    }
    bool told_of_exit = os_watch_thread_exit(false);
    atomic_store_explicit(&channel->thread_ending, this_thread.ending || !told_of_exit,
                          memory_order_relaxed);
    atomic_store_explicit(&channel->name_looks, is_named || is_main ? 0 : NAME_LOOKS,
                          memory_order_relaxed);
    atomic_store_explicit(&channel->thread, id, memory_order_release);
}

static void slow_down_next_event(void)
{
    if (this_thread.bound) {
        ring_close(&this_thread.bound->ring);
    }
}

struct channel *thread_channel(struct name *name)
{
    if (this_thread.guarded) {
        this_thread.had_guarded_event = true;
        return NULL;
    }
    enum runtime_state state = runtime_state();
    if (state == RUNTIME_STOPPED) {
        return NULL;
    }
    if (state == RUNTIME_RUNNING && (name ? this_thread.own : this_thread.bound)) {
        return this_thread.bound;
    }
    struct guard guard = guard_enter();
    bool running = runtime_begin();
    bool offers_again = running && own_threads_offer_start(&guard, START_AT_EVENT);
    if (running && !(name ? this_thread.own : this_thread.bound)) {
        attach(name);
    }
    guard_leave(&guard);
    if (offers_again) {
        slow_down_next_event();
    }
    return running ? this_thread.bound : NULL;
}

void thread_offer_start(enum start_occasion occasion)
{
    if (this_thread.guarded || !thread_may_call_system()) {
        return;
    }
    struct guard guard = guard_enter();
    bool offers_again = own_threads_offer_start(&guard, occasion);
    guard_leave(&guard);
    if (offers_again) {
        slow_down_next_event();
    }
}
