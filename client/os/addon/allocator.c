#include "client/os/addon/allocator.h"

#include "client/os/addon/linking.h"

#include <errno.h>
#include <stdlib.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the C library's names for its own. */
void *__libc_malloc(size_t size);
void __libc_free(void *block);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_valloc(size_t size);
void *__libc_pvalloc(size_t size);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static int plain_posix_memalign(void **block, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) {
        return EINVAL;
    }
    void *made = __libc_memalign(alignment, size);
    *block = made ? made : *block;
    return made ? 0 : ENOMEM;
}

/* There is no next one in a static program, or where the C library comes first. */
#define FIND(name, plain)                                                                          \
    *(void **)&found.name = os_next_function(#name);                                               \
    found.name = found.name ? found.name : (plain)

struct os_allocator os_next_allocator(void)
{
    struct os_allocator found;
    FIND(malloc, __libc_malloc);
    FIND(free, __libc_free);
    FIND(calloc, __libc_calloc);
    FIND(realloc, __libc_realloc);
    FIND(posix_memalign, plain_posix_memalign);
    FIND(aligned_alloc, __libc_memalign);
    FIND(memalign, __libc_memalign);
    FIND(valloc, __libc_valloc);
    FIND(pvalloc, __libc_pvalloc);
    return found;
}

void *os_allocate_aligned(size_t alignment, size_t size)
{
    return aligned_alloc(alignment, size);
}
