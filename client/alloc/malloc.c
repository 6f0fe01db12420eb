/*
 * The malloc family. A block is counted after it is allocated and before it is freed, so that its
 * events never overlap those of the next block at its address.
 *
 * Under a sanitizer, whose hooks do the counting, the three that the dynamic loader uses are tail
 * calls: LeakSanitizer excuses a block only if it sees that the loader asked for it.
 */
#include "client/alloc/counting.h"
#include "client/os/addon/linking.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* NOLINTBEGIN(*-parameter-name): the C library's names are reserved ones. */

OS_WRAPPER void *malloc(size_t size)
{
    if (UNLIKELY(counting_has_sanitizer())) {
        return counting.next.malloc(size);
    }
    return counting_add(counting.next.malloc(size), size);
}

OS_WRAPPER void free(void *block)
{
    counting.next.free(counting_put(block, BLOCK_FREED));
}

OS_WRAPPER void *calloc(size_t count, size_t size)
{
    if (UNLIKELY(counting_has_sanitizer())) {
        return counting.next.calloc(count, size);
    }
    counting_begin_outer();
    return counting_add_outer(counting.next.calloc(count, size), count * size);
}

OS_WRAPPER void *realloc(void *block, size_t size)
{
    if (UNLIKELY(counting_has_sanitizer())) {
        return counting.next.realloc(block, size);
    }
    counting_put(block, BLOCK_MOVING);
    counting_begin_outer();
    void *moved = counting.next.realloc(block, size);
    if (!moved && size > 0) {
        counting_put(block, BLOCK_STAYED);
    }
    return counting_add_outer(moved, size);
}

OS_WRAPPER void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(block, total);
}

static void begin_aligned(void)
{
    counting_prepare();
    counting_begin_outer();
}

/* Apart, so that no return address in posix_memalign keeps the client's threads from starting. */
__attribute__((noinline)) static int add_aligned(void *block, size_t size)
{
    counting_add_outer(block, size);
    return 0;
}

OS_WRAPPER int posix_memalign(void **block, size_t alignment, size_t size)
{
    begin_aligned();
    int error = counting.next.posix_memalign(block, alignment, size);
    return error ? error : add_aligned(*block, size);
}

OS_WRAPPER void *aligned_alloc(size_t alignment, size_t size)
{
    begin_aligned();
    return counting_add_outer(counting.next.aligned_alloc(alignment, size), size);
}

OS_WRAPPER void *memalign(size_t alignment, size_t size)
{
    begin_aligned();
    return counting_add_outer(counting.next.memalign(alignment, size), size);
}

OS_WRAPPER void *valloc(size_t size)
{
    begin_aligned();
    return counting_add_outer(counting.next.valloc(size), size);
}

OS_WRAPPER void *pvalloc(size_t size)
{
    begin_aligned();
    return counting_add_outer(counting.next.pvalloc(size), size);
}

/* NOLINTEND(*-parameter-name) */
