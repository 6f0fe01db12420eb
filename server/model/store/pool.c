#include "server/model/store/pool.h"

#include <string.h>

static void *resize_in_arena(void *arena, void *data, size_t old_size, size_t new_size)
{
    void *moved = new_size ? arena_array(arena, new_size, 1) : NULL;
    if (moved && data) {
        memcpy(moved, data, old_size < new_size ? old_size : new_size);
    }
    return moved;
}

struct pool pool_of_arena(struct arena *arena)
{
    return (struct pool){resize_in_arena, arena};
}

void *pool_take_zeroed(const struct pool *pool, size_t size)
{
    void *data = pool_take(pool, size);
    return data ? memset(data, 0, size) : NULL;
}

char *pool_copy_text(const struct pool *pool, const char *text)
{
    text = text ? text : "";
    size_t size = strlen(text) + 1;
    char *copy = pool_take(pool, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void pool_free_text(const struct pool *pool, const char *text)
{
    if (text) {
        pool_free(pool, (char *)text, strlen(text) + 1);
    }
}

void *pool_grow(const struct pool *pool, void *items, uint32_t *capacity, size_t item_size)
{
    /* A small step may still fit where a large one does not. */
    const uint32_t steps[] = {*capacity / 2 + 4, *capacity / 16 + 1};
    for (size_t i = 0; i < 2 && *capacity < UINT32_MAX / 2; i++) {
        uint32_t wanted = *capacity + steps[i];
        void *moved = pool->resize(pool->owner, items, *capacity * item_size, wanted * item_size);
        if (moved) {
            *capacity = wanted;
            return moved;
        }
    }
    return items;
}
