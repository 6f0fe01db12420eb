#include "client/record/locks.h"

#include "client/base/lock_table.h"
#include "client/os/process.h"
#include "client/runtime/edge.h"
#include "client/runtime/runtime.h"

#include <iprof/iprof.h>

static struct lock_bucket *bucket_of(uintptr_t address)
{
    return &lock_buckets[lock_hash(address, LOCK_BUCKET_BITS)];
}

static uint32_t add(_Atomic uint32_t *count, int amount)
{
    return atomic_fetch_add_explicit(count, (uint32_t)amount, memory_order_relaxed);
}

static void declare(void)
{
    if (!atomic_load_explicit(&lock_waits_are_timed, memory_order_relaxed)) {
        atomic_store_explicit(&lock_waits_are_timed, true, memory_order_relaxed);
    }
}

static void put_step(struct channel *channel, enum lock_step step, uintptr_t address)
{
    edge_put_long(channel->entry, event_body(EVENT_LOCK, step),
                  (struct bytes){(const char *)&address, sizeof address});
}

static void put_attempt(struct channel *channel, struct lock_attempt attempt)
{
    attempt.name = lock_name_of(attempt.address);
    edge_put_long(channel->entry, event_body(EVENT_LOCK, LOCK_AWAITED),
                  (struct bytes){(const char *)&attempt, sizeof attempt});
    add(&bucket_of(attempt.address)->waiters, 1);
}

static void put_end(struct channel *channel, enum lock_step step, uintptr_t address)
{
    add(&bucket_of(address)->waiters, -1);
    if (channel) {
        put_step(channel, step, address);
    }
}

/* Under a guard the lock is the client's own, and a thread may not start after vfork. */
static struct channel *channel_for_wrapper(void)
{
    bool is_usual = runtime_state() == RUNTIME_RUNNING && this_thread.bound;
    return this_thread.guarded || this_thread.ending || runtime_state() == RUNTIME_STOPPED ||
                   (!is_usual && os_is_unknown_child())
               ? NULL
               : thread_channel(NULL);
}

bool locks_time_pthreads(void)
{
    static _Atomic bool is_taken; /* relaxed */
    declare();
    return !atomic_exchange_explicit(&is_taken, true, memory_order_relaxed);
}

bool locks_begin_wait(struct lock_attempt attempt)
{
    struct channel *channel = channel_for_wrapper();
    /* A lock of the program's own that is made of a mutex counts once, as its own. */
    if (!channel || channel->held.awaited) {
        return false;
    }
    put_attempt(channel, attempt);
    return true;
}

void locks_end_wait(uintptr_t address, bool is_taken)
{
    put_end(channel_for_wrapper(), is_taken ? LOCK_TAKEN : LOCK_GIVEN_UP, address);
}

void locks_note_release(uintptr_t address)
{
    if (atomic_load_explicit(&bucket_of(address)->waiters, memory_order_relaxed)) {
        struct channel *channel = channel_for_wrapper();
        if (channel) {
            put_step(channel, LOCK_RELEASED, address);
        }
    }
}

void locks_forget(uintptr_t address)
{
    lock_name_set(address, NULL, true, false);
}

void iprof_lock_name(const volatile void *lock, const char *name)
{
    if (runtime_state() != RUNTIME_STOPPED || !name) {
        bool may_map = thread_may_call_system();
        lock_name_set((uintptr_t)lock, name ? lock_name_intern(name, may_map) : NULL, true,
                      may_map);
    }
}

static void end_own_wait(struct channel *channel, enum lock_step step)
{
    uintptr_t address = channel->held.awaited;
    channel->held.awaited = 0;
    if (address) {
        put_end(channel, step, address);
    }
}

void iprof_lock_wait(const volatile void *lock)
{
    struct channel *channel = lock ? thread_channel(NULL) : NULL;
    uintptr_t address = (uintptr_t)lock;
    if (!channel || channel->held.awaited == address) {
        return;
    }
    declare();
    end_own_wait(channel, LOCK_GIVEN_UP);
    struct lock_bucket *bucket = bucket_of(address);
    channel->held.awaited = address;
    channel->held.releases_seen = atomic_load_explicit(&bucket->releases, memory_order_relaxed);
    put_attempt(channel, (struct lock_attempt){.address = address,
                                               .place = (uintptr_t)__builtin_return_address(0),
                                               .owner = atomic_load_explicit(
                                                   &bucket->last_taker, memory_order_relaxed)});
}

void iprof_lock_taken(const volatile void *lock)
{
    struct channel *channel = lock ? thread_channel(NULL) : NULL;
    if (!channel) {
        return;
    }
    declare();
    uintptr_t address = (uintptr_t)lock;
    struct held_locks *held = &channel->held;
    struct lock_bucket *bucket = bucket_of(address);
    /* Equal counts say that it was free when the wait began, and that nobody took it since. */
    bool was_free = add(&bucket->takes, 1) == held->releases_seen || held_locks_find(held, address);
    atomic_store_explicit(&bucket->last_taker,
                          atomic_load_explicit(&channel->thread, memory_order_relaxed),
                          memory_order_relaxed);
    end_own_wait(channel, held->awaited != address ? LOCK_GIVEN_UP
                          : was_free               ? LOCK_WAS_FREE
                                                   : LOCK_TAKEN);
    held_locks_add(held, address);
}

void iprof_lock_released(const volatile void *lock)
{
    struct channel *channel = lock ? thread_channel(NULL) : NULL;
    uintptr_t address = (uintptr_t)lock;
    if (channel && channel->held.awaited == address) {
        end_own_wait(channel, LOCK_GIVEN_UP);
    } else if (channel) {
        held_locks_remove(&channel->held, address);
        add(&bucket_of(address)->releases, 1);
        if (!held_locks_find(&channel->held, address)) {
            locks_note_release(address);
        }
    }
}
