/* The allocator that an add-on's malloc hides. */
#ifndef CLIENT_OS_ADDON_ALLOCATOR_H
#define CLIENT_OS_ADDON_ALLOCATOR_H

#include <stddef.h>

struct os_allocator {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
};

/* It may call malloc, and can bear getting NULL. */
struct os_allocator os_next_allocator(void);

/* From the allocator that the program's own calls reach. */
void *os_allocate_aligned(size_t alignment, size_t size);

#endif
