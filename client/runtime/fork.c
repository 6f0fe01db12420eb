/*
 * The forking thread holds only its own channels' locks, which the worker or a report can want.
 * Taking the others' could deadlock with an allocator that has zones and its own fork handlers.
 */
#include "client/runtime/fork.h"

#include "client/base/clock.h"
#include "client/base/lock_table.h"
#include "client/base/problems.h"
#include "client/fold/functions.h"
#include "client/fold/owner.h"
#include "client/fold/stalls.h"
#include "client/host/guard.h"
#include "client/os/lock.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/runtime.h"
#include "client/runtime/tap.h"

#define PATIENCE_NS NS_PER_S

/* One fork at a time, so that the other two need not take up thread-local storage. */
static struct os_lock fork_lock;
static struct guard fork_guard;
static struct os_lock *held[2];

/* In a child, the channel of the thread that forked. Another thread may have the first event. */
static struct channel *forkers_channel, *forkers_bound_channel;

static void for_own_channels(void (*action)(struct os_lock *))
{
    if (this_thread.own) {
        action(&this_thread.own->lock);
    }
    if (this_thread.bound && this_thread.bound != this_thread.own) {
        action(&this_thread.bound->lock);
    }
}

/*
 * The worker calls malloc to feed libiprof-local and to look up functions, and a child must not
 * inherit the allocator locked. Not for ever: the allocator's own fork handler may have its lock.
 */
static struct os_lock *hold(struct os_lock *lock)
{
    return lock && os_lock_within(lock, PATIENCE_NS) ? lock : NULL;
}

static void release_locks(void)
{
    for (size_t i = 0; i < sizeof held / sizeof(void *); i++) {
        if (held[i]) {
            os_unlock(held[i]);
        }
    }
    for_own_channels(os_unlock);
}

static void end_fork(void)
{
    struct guard guard = fork_guard;
    os_unlock(&fork_lock);
    guard_leave(&guard);
}

void fork_before(void)
{
    struct guard guard = guard_enter();
    os_lock(&fork_lock);
    fork_guard = guard;
    os_before_fork();
    /* To name a lock, the worker takes that of the loader, which a child would inherit too. */
    bool may_name = atomic_load_explicit(&lock_waits_are_timed, memory_order_relaxed);
    held[0] = hold(tap_has_reader() || may_name ? &runtime.sender_lock : NULL);
    for_own_channels(os_lock);
    held[1] = hold(functions_source() ? functions_source()->lock : NULL);
}

void fork_after_in_parent(void)
{
    release_locks();
    os_after_fork_in_parent();
    end_fork();
}

/* Only makes the next event take the slow path, as most children just go on to exec. */
void fork_after_in_child(void)
{
    release_locks();
    os_reset_lock(&runtime.sender_lock);
    forkers_channel = this_thread.own;
    forkers_bound_channel = this_thread.bound;
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        if (channel) {
            atomic_store_explicit(&channel->inherited, true, memory_order_relaxed);
            /* The other threads that had it bound are gone. */
            uint32_t is_open = atomic_load_explicit(&channel->generation, memory_order_relaxed) % 2;
            atomic_store_explicit(&channel->holders, is_open + (channel == this_thread.bound),
                                  memory_order_relaxed);
            channel->entry = &channel->gate;
            channel->ring.turn.marks = NULL;
            ring_close(&channel->ring);
        }
    }
    os_after_fork_in_child();
    end_fork();
}

/* Another thread has the child's first event, and the one that forked may sleep for long. */
static void take_first_reading(struct channel *channel, uint32_t thread)
{
    struct fold *fold = &channel->fold;
    struct cpu_reading reading = {.at = fold->now,
                                  .cpu_at = fold->now,
                                  .cpu_ns = os_cpu_ns_of_thread(thread),
                                  .thread = thread};
    if (reading.cpu_ns &&
        atomic_load_explicit(&fold->marks->ticks_per_ns, memory_order_relaxed) > 0) {
        channel->reading = reading;
        stalls_take_reading(fold, reading, true);
        owner_declare(fold, STALL_MEASURES);
    }
}

/* Returns false where memory ran out, which leaves the channel unusable. */
static bool restart(struct channel *channel, struct marks *marks)
{
    struct fold *fold = &channel->fold;
    bool is_own = channel == forkers_channel;
    uint32_t thread = is_own ? os_process_id() : 0;
    bool was_being_folded = !os_try_lock(&channel->lock);
    bool is_held = atomic_load_explicit(&channel->holders, memory_order_relaxed) > 0;
    bool restarted;
    if (was_being_folded || !(is_own || is_held)) {
        if (!was_being_folded) {
            fold_release(fold);
        }
        restarted = fold_init(fold, marks, ring_restart(&channel->ring));
    } else {
        channel_drain(channel, UINT64_MAX, 0);
        restarted = fold_restart(fold, marks, thread);
    }
    os_reset_lock(&channel->lock);
    if (!restarted) {
        return false;
    }
    atomic_store_explicit(&channel->thread, thread, memory_order_relaxed);
    atomic_store_explicit(&channel->reading_ticks, 0, memory_order_relaxed);
    channel_forget_reading(channel);
    if (channel == forkers_bound_channel && channel != this_thread.bound && !was_being_folded &&
        !(channel->flags & CHANNEL_REALTIME)) {
        take_first_reading(channel, os_process_id());
    }
    struct name *name = atomic_load_explicit(&channel->name, memory_order_relaxed);
    if ((is_own || is_held) && was_being_folded) {
        ring_put(&channel->ring, thread, event_body(EVENT_OWNER, channel->flags));
        ring_put(&channel->ring, 0, event_about(EVENT_NAME, name));
        ring_close(&channel->ring);
    }
    channel->entry = channel->flags & CHANNEL_REALTIME ? &channel->gate : &channel->ring;
    atomic_store_explicit(&channel->inherited, false, memory_order_release);
    if (!is_own && !is_held) {
        channels_give_back(channel);
    }
    return true;
}

void fork_restart_channels(struct marks *marks)
{
    for (uint32_t i = 0; i < channels_count(); i++) {
        struct channel *channel = channels_at(i);
        if (channel && !restart(channel, marks)) {
            problem_add(PROBLEM_OUT_OF_MEMORY, 1);
            channels_abandon(channel);
            if (channel == this_thread.own || channel == this_thread.bound) {
                this_thread.own = this_thread.bound = NULL;
            }
        }
    }
}
