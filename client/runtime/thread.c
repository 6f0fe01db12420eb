#include "client/runtime/thread.h"

#include "client/fold/functions.h"
#include "client/fold/owner.h"
#include "client/os/thread.h"
#include "client/runtime/edge.h"
#include "client/runtime/runtime.h"

#include <unistd.h>

enum { NAME_LOOKS = 4 };

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void release_channel(struct channel *channel)
{
    edge_put(&channel->ring, clock_now(), event_body(EVENT_RELEASE, 0));
    atomic_store_explicit(&channel->thread_ending, false, memory_order_relaxed);
    channels_give_back(channel);
}

void thread_hold(struct channel *custom)
{
    /* Past this many keys, the C library allocates to set one. */
    enum { KEYS_IN_PLACE = 32 };
    atomic_fetch_add_explicit(&custom->holders, 1, memory_order_relaxed);
    if (!this_thread.own && has_exit_key &&
        (exit_key < KEYS_IN_PLACE || !(custom->flags & CHANNEL_REALTIME))) {
        pthread_setspecific(exit_key, custom);
    }
}

void thread_let_go(struct channel *custom)
{
    if (atomic_fetch_sub_explicit(&custom->holders, 1, memory_order_acq_rel) == 1) {
        release_channel(custom);
    }
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    struct guard guard = guard_enter();
    if (this_thread.bound && runtime_begin()) {
        if (this_thread.bound != this_thread.own) {
            edge_put(this_thread.bound->entry, clock_now(), event_body(EVENT_PAUSE, PAUSE_UNBOUND));
            thread_let_go(this_thread.bound);
        }
        if (this_thread.own) {
            release_channel(this_thread.own);
        }
    }
    this_thread.own = this_thread.bound = NULL;
    this_thread.ending = true;
    guard_leave(&guard);
}

static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

/* The C library calls malloc for a thread's value of any key but the first few. */
void threads_on_load(void)
{
    pthread_once(&exit_key_once, create_exit_key);
}

struct channel *thread_open_channel(struct name *name, uint32_t flags, uint32_t thread)
{
    pthread_once(&exit_key_once, create_exit_key);
    struct channel *channel = channels_take(runtime.marks, name, flags);
    if (!channel) {
        return NULL;
    }
    if (channel->strict != runtime.settings.strict || (flags & CHANNEL_REALTIME)) {
        pthread_mutex_lock(&channel->lock);
        channel->strict = runtime.settings.strict && !(flags & CHANNEL_REALTIME);
        channel_drain(channel, UINT64_MAX, 0);
        channel_grow(channel, flags & CHANNEL_REALTIME ? REALTIME_RING_EVENTS : 0);
        ring_close(&channel->ring);
        pthread_mutex_unlock(&channel->lock);
    }
    edge_put(&channel->ring, thread, event_body(EVENT_OWNER, flags));
    edge_put(&channel->ring, flags & CHANNEL_LATE ? 0 : clock_now(), event_about(EVENT_NAME, name));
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
    bool is_main = id == (uint32_t)getpid();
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
        edge_now(&channel->ring, event_body(EVENT_PAUSE, PAUSE_UNBOUND));
    } else {
        this_thread.bound = channel;
    }
    bool told_of_exit = has_exit_key && pthread_setspecific(exit_key, channel) == 0;
    atomic_store_explicit(&channel->thread_ending, this_thread.ending || !told_of_exit,
                          memory_order_relaxed);
    atomic_store_explicit(&channel->name_looks, is_named || is_main ? 0 : NAME_LOOKS,
                          memory_order_relaxed);
    atomic_store_explicit(&channel->thread, id, memory_order_release);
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
    if (running && !(name ? this_thread.own : this_thread.bound)) {
        attach(name);
    }
    guard_leave(&guard);
    return running ? this_thread.bound : NULL;
}

static void rename_from_outside(struct channel *channel, uint32_t id, struct name *name)
{
    struct fold *fold = &channel->fold;
    functions_resolve();
    pthread_mutex_lock(&channel->lock);
    channel_drain(channel, UINT64_MAX, UINT64_MAX);
    /* Meanwhile it may have ended, or named itself. */
    if (fold->owner.thread == id && fold->owner.names == 1 && fold_stack(fold)->path != NO_PATH) {
        atomic_store_explicit(&channel->name, name, memory_order_relaxed);
        owner_name(fold, name);
    }
    pthread_mutex_unlock(&channel->lock);
}

void threads_notice_names(bool all)
{
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        uint32_t id = channel ? atomic_load_explicit(&channel->thread, memory_order_acquire) : 0;
        uint8_t looks = id ? atomic_load_explicit(&channel->name_looks, memory_order_relaxed) : 0;
        if (looks == NAME_LOOKS || (all && looks > 0)) {
            char text[THREAD_NAME_BYTES];
            bool is_named = os_thread_name(id, text);
            atomic_compare_exchange_strong_explicit(&channel->name_looks, &looks,
                                                    is_named ? 0 : looks - 1, memory_order_relaxed,
                                                    memory_order_relaxed);
            if (is_named) {
                rename_from_outside(channel, id, thread_intern_name(text));
            }
        }
    }
}

void threads_release_ended(bool all)
{
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        uint32_t id = channel ? atomic_load_explicit(&channel->thread, memory_order_acquire) : 0;
        if (id != 0 &&
            (all || atomic_load_explicit(&channel->thread_ending, memory_order_relaxed)) &&
            !os_thread_exists(id) &&
            atomic_compare_exchange_strong_explicit(&channel->thread, &id, 0, memory_order_acquire,
                                                    memory_order_relaxed)) {
            release_channel(channel);
        }
    }
}
