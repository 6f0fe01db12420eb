#include "client/send/live_blocks.h"

#include "client/os/memory.h"

#include <assert.h>

enum { SMALLEST_TABLE_BITS = 12 };

/* The block's place, or the empty one where it belongs. */
static struct block *find(const struct live_blocks *blocks, uint64_t address)
{
    size_t mask = live_blocks_capacity(blocks) - 1;
    assert(address != 0 && blocks->count <= mask);
    size_t at = live_blocks_home(blocks, address);
    while (blocks->places[at].address != address && blocks->places[at].address != 0) {
        at = (at + 1) & mask;
    }
    return &blocks->places[at];
}

void live_blocks_release(struct live_blocks *blocks)
{
    if (blocks->places) {
        os_unmap(blocks->places, live_blocks_capacity(blocks) * sizeof(struct block));
    }
    *blocks = (struct live_blocks){.limit = blocks->limit};
}

COLD static bool resize(struct live_blocks *blocks, unsigned shift)
{
    struct live_blocks resized = *blocks;
    resized.shift = shift;
    resized.places = os_map(sizeof(struct block) << (64 - shift));
    if (!resized.places) {
        return false;
    }
    os_use_large_pages(resized.places, sizeof(struct block) << (64 - shift));
    for (size_t at = 0; at < live_blocks_capacity(blocks); at++) {
        if (blocks->places[at].address != 0) {
            *find(&resized, blocks->places[at].address) = blocks->places[at];
        }
    }
    live_blocks_release(blocks);
    *blocks = resized;
    return true;
}

bool live_blocks_add(struct live_blocks *blocks, struct block block, struct block *replaced)
{
    *replaced = (struct block){0};
    if (blocks->count >= blocks->limit ||
        (blocks->count >= live_blocks_capacity(blocks) / 4 * 3 &&
         !resize(blocks, blocks->places ? blocks->shift - 1 : 64 - SMALLEST_TABLE_BITS))) {
        return false;
    }
    struct block *place = find(blocks, block.address);
    *replaced = *place;
    blocks->count += place->address == 0;
    *place = block;
    return true;
}

/* The blocks behind it move up, so that no place is left that a search must step over. */
struct block live_blocks_remove(struct live_blocks *blocks, uint64_t address)
{
    struct block *places = blocks->places;
    struct block *place = places ? find(blocks, address) : NULL;
    if (!place || place->address == 0) {
        return (struct block){0};
    }
    struct block removed = *place;
    size_t mask = live_blocks_capacity(blocks) - 1;
    size_t hole = (size_t)(place - places);
    for (size_t at = (hole + 1) & mask; places[at].address != 0; at = (at + 1) & mask) {
        if (((at - live_blocks_home(blocks, places[at].address)) & mask) >= ((at - hole) & mask)) {
            places[hole] = places[at];
            hole = at;
        }
    }
    places[hole] = (struct block){0};
    blocks->count--;
    return removed;
}

void live_blocks_trim(struct live_blocks *blocks)
{
    unsigned shift = blocks->shift;
    while (blocks->places && shift < 64 - SMALLEST_TABLE_BITS &&
           blocks->count < ((size_t)1 << (64 - shift)) / 16) {
        shift++;
    }
    if (shift != blocks->shift) {
        resize(blocks, shift);
    }
}
