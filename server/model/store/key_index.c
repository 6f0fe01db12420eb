#include "server/model/store/key_index.h"

#include <string.h>

struct key_slot {
    uint64_t key;
    uint32_t position;
};

static struct key_slot *slot_for(const struct key_index *index, uint64_t key)
{
    /* Seeded with an address, so that a client cannot pick names that all collide. */
    uint32_t mask = index->capacity - 1;
    uint32_t at = (uint32_t)key_join(key, (uintptr_t)index->slots) & mask;
    while (index->slots[at].key && index->slots[at].key != key) {
        at = (at + 1) & mask;
    }
    return &index->slots[at];
}

bool key_index_reserve(struct key_index *index, const struct pool *pool, size_t extra)
{
    size_t needed = (index->count + extra) * 3 / 2 + 1;
    if (needed <= index->capacity) {
        return true;
    }
    if (needed > UINT32_MAX / 2) {
        return false;
    }
    struct key_index grown = {.capacity = 8, .count = index->count};
    while (grown.capacity < needed) {
        grown.capacity *= 2;
    }
    grown.slots = pool_take_zeroed(pool, grown.capacity * sizeof *grown.slots);
    if (!grown.slots) {
        return false;
    }
    for (uint32_t i = 0; i < index->capacity; i++) {
        if (index->slots[i].key) {
            *slot_for(&grown, index->slots[i].key) = index->slots[i];
        }
    }
    key_index_free(index, pool);
    *index = grown;
    return true;
}

uint32_t key_index_intern(struct key_index *index, uint64_t key, uint32_t position)
{
    struct key_slot *slot = slot_for(index, key);
    if (!slot->key) {
        *slot = (struct key_slot){key, position};
        index->count++;
    }
    return slot->position;
}

uint32_t key_index_find(const struct key_index *index, uint64_t key)
{
    if (!index->count) {
        return NOWHERE;
    }
    const struct key_slot *slot = slot_for(index, key);
    return slot->key ? slot->position : NOWHERE;
}

void key_index_clear(struct key_index *index)
{
    if (index->count) {
        memset(index->slots, 0, index->capacity * sizeof *index->slots);
        index->count = 0;
    }
}

void key_index_free(struct key_index *index, const struct pool *pool)
{
    pool_free(pool, index->slots, index->capacity * sizeof *index->slots);
    *index = (struct key_index){0};
}
