/* Blocks from malloc for the next few frames, whose pages have been touched ahead of time. */
#ifndef SERVER_MODEL_STOCK_H
#define SERVER_MODEL_STOCK_H

#include <stddef.h>

enum { STOCKED_FRAMES = 16 };

struct shelf {
    size_t count, block_bytes;
    void *blocks[STOCKED_FRAMES];
};

/* All zero is empty. */
struct stock {
    struct shelf heads, bodies;
};

/* For frames of about these sizes. Large ones are left to malloc. */
void stock_fill(struct stock *stock, size_t head_bytes, size_t body_bytes);

/* A block that is at most an eighth too large, or NULL. */
void *stock_take(struct stock *stock, size_t size);

void stock_release(struct stock *stock);

#endif
