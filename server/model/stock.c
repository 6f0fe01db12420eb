#include "server/model/stock.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_BLOCK_BYTES = 64 << 10 };

static bool fits(const struct shelf *shelf, size_t size)
{
    return size <= shelf->block_bytes && size >= shelf->block_bytes - shelf->block_bytes / 8;
}

static void clear(struct shelf *shelf)
{
    while (shelf->count) {
        free(shelf->blocks[--shelf->count]);
    }
}

static void fill(struct shelf *shelf, size_t size)
{
    if (!fits(shelf, size)) {
        clear(shelf);
        shelf->block_bytes = size + size / 16;
    }
    while (shelf->count < STOCKED_FRAMES && size <= LARGEST_BLOCK_BYTES) {
        void *block = malloc(shelf->block_bytes);
        if (!block) {
            return;
        }
        /* Not with zeros: the compiler would make that a calloc, which touches no fresh page. */
        shelf->blocks[shelf->count++] = memset(block, 1, shelf->block_bytes);
    }
}

void stock_fill(struct stock *stock, size_t head_bytes, size_t body_bytes)
{
    fill(&stock->heads, head_bytes);
    fill(&stock->bodies, body_bytes);
}

void *stock_take(struct stock *stock, size_t size)
{
    struct shelf *shelf = fits(&stock->heads, size) ? &stock->heads : &stock->bodies;
    return shelf->count && fits(shelf, size) ? shelf->blocks[--shelf->count] : NULL;
}

void stock_release(struct stock *stock)
{
    clear(&stock->heads);
    clear(&stock->bodies);
}
