/*
 * Inside the fold: how many calls of each zone had each length, on their way to the worker.
 *
 * The counts that are not finished are of a frame that may yet be discarded. A hash table finds
 * them by their numbers. Those only rise, so a slot with an older number is empty, and finishing
 * the counts takes no time.
 */
#ifndef CLIENT_FOLD_LENGTH_COUNTS_H
#define CLIENT_FOLD_LENGTH_COUNTS_H

#include "client/base/array.h"
#include "client/base/cpu.h"
#include "client/base/hash.h"

#include <assert.h>
#include <string.h>

/* A length in ns as a float has the bins' 32 steps to each power of two in its upper bits. */
enum { LENGTH_DROPPED_BITS = 18, LENGTH_KEY_BITS = 16, LENGTHS_AT_ONCE = 512 };

struct length_count {
    uint64_t key; /* those bits, below the address of the zone's name */
    uint64_t calls;
};

struct length_counts {
    struct buffer items;
    size_t finished_bytes;
    struct buffer index;   /* uint32_t */
    uint32_t first_number; /* of the unfinished */
};

static inline uint64_t length_key(uint64_t zone, float ns)
{
    uint32_t bits;
    memcpy(&bits, &ns, sizeof bits);
    assert(zone >> (64 - LENGTH_KEY_BITS) == 0);
    return zone << LENGTH_KEY_BITS | bits >> LENGTH_DROPPED_BITS;
}

static inline float length_key_ns(uint64_t key)
{
    uint32_t bits = (uint32_t)key << LENGTH_DROPPED_BITS;
    float ns;
    memcpy(&ns, &bits, sizeof ns);
    return ns;
}

/* For LENGTHS_AT_ONCE more. */
bool length_counts_make_room(struct length_counts *counts);

void length_counts_finish(struct length_counts *counts, bool are_kept);

/* The unfinished counts, for a loop to hold in its registers. */
struct length_adder {
    struct length_count *items;
    uint32_t *slots;
    uint32_t slot_mask, first_number, count;
};

static inline struct length_adder length_counts_begin_adding(const struct length_counts *counts)
{
    return (struct length_adder){
        (void *)(counts->items.data + counts->finished_bytes), ITEMS(uint32_t, counts->index),
        (uint32_t)COUNT(uint32_t, counts->index) - 1, counts->first_number,
        (uint32_t)((counts->items.size - counts->finished_bytes) / sizeof(struct length_count))};
}

static inline void length_counts_end_adding(struct length_counts *counts,
                                            const struct length_adder *adder)
{
    counts->items.size = counts->finished_bytes + adder->count * sizeof(struct length_count);
}

ALWAYS_INLINE void length_adder_add(struct length_adder *adder, uint64_t key)
{
    for (uint32_t at = hash_word(key);; at++) {
        uint32_t *slot = &adder->slots[at & adder->slot_mask];
        uint32_t place = *slot - adder->first_number;
        if (UNLIKELY(place >= adder->count)) {
            *slot = adder->first_number + adder->count;
            adder->items[adder->count++] = (struct length_count){key, 1};
            return;
        }
        if (LIKELY(adder->items[place].key == key)) {
            adder->items[place].calls++;
            return;
        }
    }
}

#endif
