/* Maps 64-bit keys to array positions. Flat, as a query fills one with every call path. */
#ifndef SERVER_MODEL_STORE_KEY_INDEX_H
#define SERVER_MODEL_STORE_KEY_INDEX_H

#include "server/model/store/pool.h"

/* The position that no item has. */
#define NOWHERE UINT32_MAX

/* All zero is an empty index. No key is 0. */
struct key_index {
    struct key_slot *slots;
    uint32_t count, capacity;
};

/* Mixes two keys into a third that is never 0. Keys reach users, so this never changes. */
static inline uint64_t key_join(uint64_t first, uint64_t second)
{
    uint64_t key = (first * UINT64_C(0x9e3779b97f4a7c15)) ^ second;
    key = (key ^ (key >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    key ^= key >> 29;
    return key ? key : 1;
}

/* Makes room for `extra` more keys. */
bool key_index_reserve(struct key_index *index, const struct pool *pool, size_t extra);

/* The key's position, which becomes `position` if the key is new. Room must be reserved. */
uint32_t key_index_intern(struct key_index *index, uint64_t key, uint32_t position);

uint32_t key_index_find(const struct key_index *index, uint64_t key);
void key_index_clear(struct key_index *index);
void key_index_free(struct key_index *index, const struct pool *pool);

#endif
