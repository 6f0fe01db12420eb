#include "client/fold/length_counts.h"

enum {
    FIRST_SLOTS = 2 * LENGTHS_AT_ONCE,
    /* A collision costs a wrong branch, so the index is kept sparse while that is cheap. */
    SPARSE_SLOTS = 1 << 15,
};

static void index_again(struct length_counts *counts)
{
    counts->first_number = 1;
    struct length_adder all = length_counts_begin_adding(counts);
    memset(all.slots, 0, counts->index.size);
    for (uint32_t i = 0; i < all.count; i++) {
        uint32_t at = hash_word(all.items[i].key);
        while (all.slots[at & all.slot_mask]) {
            at++;
        }
        all.slots[at & all.slot_mask] = all.first_number + i;
    }
}

bool length_counts_make_room(struct length_counts *counts)
{
    size_t count = (counts->items.size - counts->finished_bytes) / sizeof(struct length_count);
    size_t slots = COUNT(uint32_t, counts->index);
    if (!buffer_reserve(&counts->items, LENGTHS_AT_ONCE * sizeof(struct length_count))) {
        return false;
    }
    if (count >= slots / (slots < SPARSE_SLOTS ? 8 : 2)) {
        if (!array_extend(&counts->index, (slots ? slots : FIRST_SLOTS) * sizeof(uint32_t))) {
            return false;
        }
        index_again(counts);
    } else if (counts->first_number > INT32_MAX) {
        index_again(counts);
    }
    return true;
}

void length_counts_finish(struct length_counts *counts, bool are_kept)
{
    counts->first_number +=
        (uint32_t)((counts->items.size - counts->finished_bytes) / sizeof(struct length_count));
    counts->items.size = counts->finished_bytes =
        are_kept ? counts->items.size : counts->finished_bytes;
}
