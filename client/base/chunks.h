/*
 * An array that is mapped a chunk at a time, as its items come to be needed. Items never move and
 * start as zeroes. It takes no lock, so a signal handler can make it grow.
 */
#ifndef CLIENT_BASE_CHUNKS_H
#define CLIENT_BASE_CHUNKS_H

#include "client/os/memory.h"

#include <stdatomic.h>
#include <stdint.h>

enum { CHUNK_LIMIT = 1 << 9 };

/* All zero is empty. */
struct chunks {
    _Atomic(char *) pages[CHUNK_LIMIT]; /* relaxed: whatever publishes an item publishes these */
};

struct chunk_shape {
    uint32_t items;
    uint32_t item_bytes;
};

/* An item for which chunks_reserve has succeeded. */
static inline void *chunks_item(const struct chunks *chunks, struct chunk_shape shape, size_t index)
{
    return atomic_load_explicit(&chunks->pages[index / shape.items], memory_order_relaxed) +
           index % shape.items * shape.item_bytes;
}

/* False past the last chunk, or when memory has run out. */
static inline bool chunks_reserve(struct chunks *chunks, struct chunk_shape shape, size_t index)
{
    if (index / shape.items >= CHUNK_LIMIT) {
        return false;
    }
    _Atomic(char *) *place = &chunks->pages[index / shape.items];
    char *present = atomic_load_explicit(place, memory_order_acquire);
    size_t size = (size_t)shape.items * shape.item_bytes;
    char *pages = present ? NULL : os_map(size);
    if (pages && !atomic_compare_exchange_strong_explicit(
                     place, &present, pages, memory_order_acq_rel, memory_order_acquire)) {
        os_unmap(pages, size);
    }
    return present || pages;
}

#endif
