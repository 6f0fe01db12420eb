/* What the wrappers share: the allocator behind them, and the way to the client. */
#ifndef CLIENT_ALLOC_COUNTING_H
#define CLIENT_ALLOC_COUNTING_H

#include "client/os/addon/allocator.h"
#include "client/os/addon/linking.h"
#include "client/os/thread.h"
#include "client/record/blocks.h"

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the sanitizers' names. */
OS_IF_LINKED size_t __sanitizer_get_allocated_size(const void *block);
OS_IF_LINKED int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                                           void (*)(const void *));
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

/* The functions are found before there can be a second thread, as starting one allocates. */
struct counting {
    struct os_allocator next; /* at first, functions that find it and then call it */

    /* From counting_thread to the client's pointer to the thread's ring. 0 without a client. */
    uintptr_t ring_distance;
    void *(*put_slowly)(void *block, uint64_t action);
};

struct counting_thread {
    struct ring *no_ring; /* stands in for the client's, and takes no event */
    void *latest;         /* the block that was counted last */
};

extern struct counting counting __attribute__((visibility("hidden")));
extern OS_THREAD_LOCAL struct counting_thread counting_thread __attribute__((visibility("hidden")));

/* Finds the allocator, if no call has done so. */
void counting_prepare(void);
/* Nothing is counted until the result is put back. Only while there is no other thread. */
struct counting counting_suspend(void);

ALWAYS_INLINE bool counting_has_sanitizer(void)
{
    return __sanitizer_get_allocated_size && __sanitizer_install_malloc_and_free_hooks;
}

/* Returns the block, so that it can be the last thing that a wrapper does. */
ALWAYS_INLINE void *counting_put(void *block, uint64_t action)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    struct ring *ring = *(struct ring **)((uintptr_t)&counting_thread + counting.ring_distance);
    return UNLIKELY(!block) || LIKELY(blocks_put_in_line(ring, (uintptr_t)block, action))
               ? block
               : counting.put_slowly(block, action);
}

ALWAYS_INLINE void *counting_add(void *block, size_t size)
{
    counting_thread.latest = block;
    return counting_put(block, BLOCK_ALLOCATED + size);
}

/* Around a call that may itself call a wrapper, which has then counted the block. */
ALWAYS_INLINE void counting_begin_outer(void)
{
    counting_thread.latest = NULL;
}

ALWAYS_INLINE void *counting_add_outer(void *block, size_t size)
{
    return block == counting_thread.latest ? block : counting_add(block, size);
}

#endif
