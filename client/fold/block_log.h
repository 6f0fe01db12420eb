/*
 * What a channel has done to blocks of memory, for the worker, which keeps the live ones. Most die
 * young, so a new block waits in a small table, and one that is freed there never reaches the log.
 */
#ifndef CLIENT_FOLD_BLOCK_LOG_H
#define CLIENT_FOLD_BLOCK_LOG_H

#include "protocol/buffer.h"

#include <stdint.h>

/* The payload of an EVENT_BLOCK. */
enum block_action {
    BLOCK_NOTHING, /* fills a slot that could not be used */
    BLOCK_FREED,
    BLOCK_MOVING,    /* freed, by a realloc that may yet fail */
    BLOCK_STAYED,    /* that realloc has failed */
    BLOCK_ALLOCATED, /* plus the size */
};

enum { BLOCK_OWNER_BITS = 22, BLOCK_OWNER_MASK = (1 << BLOCK_OWNER_BITS) - 1 };
#define LARGEST_BLOCK_BYTES (UINT64_MAX >> BLOCK_OWNER_BITS)

/*
 * A block, with its size above its owner: a path in a log, and a node among the live blocks. In a
 * log, a record with no owner has an action for a size. From BLOCK_ALLOCATED on it is a turn, with
 * the count of marks added to that, and with the turn's number for an address.
 */
struct block {
    uint64_t address;
    uint64_t size_and_owner;
};

static inline struct block block_of(uint64_t address, uint64_t size, uint32_t owner)
{
    return (struct block){address, size << BLOCK_OWNER_BITS | owner};
}

static inline uint64_t block_size(struct block block)
{
    return block.size_and_owner >> BLOCK_OWNER_BITS;
}

static inline uint32_t block_owner(struct block block)
{
    return block.size_and_owner & BLOCK_OWNER_MASK;
}

enum { YOUNG_BLOCK_BITS = 10, YOUNG_BLOCKS = 1 << YOUNG_BLOCK_BITS };

struct young_blocks {
    /* A place that is all 0 is not in `used`. One whose block was freed has only the address 0. */
    struct block places[YOUNG_BLOCKS];
    uint16_t used[YOUNG_BLOCKS];
    uint32_t used_count;
};

struct block_log {
    struct young_blocks *young; /* NULL until the first block */
    struct buffer records;
    size_t counted_records; /* those that are in the count of unsettled ones */
    uint64_t turn;          /* the latest */
    struct block moving;    /* the young block that the latest realloc took, or all 0 */
};

/* A writer waits for the worker from the first, and records are dropped from the second. */
enum { PATIENT_RECORDS = 1 << 20, MOST_UNSETTLED_RECORDS = 1 << 23 };

#endif
