/* The blocks of memory that the program has now, by address. Its size follows their number. */
#ifndef CLIENT_SEND_LIVE_BLOCKS_H
#define CLIENT_SEND_LIVE_BLOCKS_H

#include "client/base/cpu.h"
#include "client/fold/block_log.h"

/* Three quarters of a table of 512 MiB. */
enum { LIVE_BLOCK_LIMIT = 3 << 23 };

struct live_blocks {
    struct block *places; /* an address of 0 is an empty place; NULL before the first block */
    unsigned shift;       /* of a hash, to give a place */
    size_t count, limit;
};

/* False where there is no room for it. `*replaced` is the block that had its address, or all 0. */
bool live_blocks_add(struct live_blocks *blocks, struct block block, struct block *replaced);
/* Returns the block, or all 0. */
struct block live_blocks_remove(struct live_blocks *blocks, uint64_t address);
/* Gives memory back where few blocks are left. */
void live_blocks_trim(struct live_blocks *blocks);
void live_blocks_release(struct live_blocks *blocks);

static inline size_t live_blocks_capacity(const struct live_blocks *blocks)
{
    return blocks->places ? (size_t)1 << (64 - blocks->shift) : 0;
}

static inline size_t live_blocks_home(const struct live_blocks *blocks, uint64_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> blocks->shift;
}

/* For an address that is about to be looked up, as a large table is in no cache. */
ALWAYS_INLINE void live_blocks_expect(const struct live_blocks *blocks, uint64_t address)
{
    if (blocks->places) {
        __builtin_prefetch(&blocks->places[live_blocks_home(blocks, address)], 1);
    }
}

#endif
