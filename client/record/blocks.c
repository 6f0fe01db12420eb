#include "client/record/blocks.h"

#include "client/base/order.h"
#include "client/os/process.h"
#include "client/runtime/edge.h"
#include "client/runtime/runtime.h"
#include "client/send/live_bytes.h"

/* A pool's first block can have the address of the pool, which is a block of malloc's. */
#define POOL_BIT (UINT64_C(1) << 55)

/* Another thread can take the turn away before it is used, and a real-time one must get on. */
enum { MOST_TURNS = 16 };

static void take_turn(struct channel *channel, uint64_t address)
{
    struct marks *marks = runtime.marks;
    struct ring *ring = &channel->ring;
    ring->turn.holder = (uint16_t)(channel->index + 1);
    uint64_t mark_count = atomic_load(&marks->count);
    atomic_store(turns_holder(&marks->turns, address), ring->turn.holder);
    uint64_t number = atomic_fetch_add(&marks->turns.latest, 1) + 1;
    edge_put_long(channel->entry, event_body(EVENT_TURN, mark_count),
                  (struct bytes){(const char *)&number, sizeof number});
    ring->turn.mark_count = mark_count;
    ring->turn.marks = marks;
}

static struct channel *find_channel(uint64_t action)
{
    enum runtime_state state = runtime_state();
    if (state == RUNTIME_RUNNING && !own_threads_are_due() && this_thread.bound) {
        return thread_channel(NULL);
    }
    /* No block is known yet, and a thread may not start in the parent's memory after vfork. */
    bool is_first = state != RUNTIME_RUNNING && action < BLOCK_ALLOCATED;
    return state == RUNTIME_STOPPED || is_first || os_is_unknown_child() ? NULL
                                                                         : thread_channel(NULL);
}

static void put_slowly(uint64_t address, uint64_t action)
{
    /* The claim that came before may have been void. */
    struct ring *tried = this_thread.ring;
    if (tried->turn.marks && !ring_is_open(tried)) {
        ring_close(tried);
    }
    struct channel *channel = find_channel(action);
    if (!channel) {
        if (tried->turn.marks) {
            tried->turn.marks = NULL;
        }
        return;
    }
    struct ring *ring = &channel->ring;
    for (int turns = 0; turns < MOST_TURNS; turns++) {
        bool is_always_slow = channel->entry != ring || channel->strict;
        /* Making room takes long, so it is done for a turn, and never between that and its use. */
        if (!ring->turn.marks || !blocks_have_turn(ring, ring->turn.marks, address) ||
            !(is_always_slow || ring_is_open(ring))) {
            take_turn(channel, address);
        }
        if (is_always_slow) {
            break;
        }
        if (blocks_put_in_line(ring, address, action)) {
            return;
        }
    }
    edge_put_slowly(channel->entry, address, event_body(EVENT_BLOCK, action));
}

void *blocks_put_slowly(void *block, uint64_t action)
{
    /* These are the client's own allocations. */
    if (!this_thread.guarded) {
        put_slowly((uintptr_t)block, action);
    }
    return block;
}

bool blocks_count_malloc(void)
{
    static _Atomic bool is_counted; /* relaxed */
    atomic_store_explicit(&allocations_are_counted, true, memory_order_relaxed);
    return !atomic_exchange_explicit(&is_counted, true, memory_order_relaxed);
}

static void put_for_pool(uintptr_t block, uint64_t action)
{
    uint64_t address = block ^ POOL_BIT;
    if (block && address && !blocks_put_in_line(this_thread.ring, address, action)) {
        atomic_store_explicit(&allocations_are_counted, true, memory_order_relaxed);
        put_slowly(address, action);
    }
}

void iprof_alloc(const void *block, size_t size)
{
    put_for_pool((uintptr_t)block, BLOCK_ALLOCATED + smaller(size, LARGEST_BLOCK_BYTES));
}

void iprof_free(const void *block)
{
    put_for_pool((uintptr_t)block, BLOCK_FREED);
}
