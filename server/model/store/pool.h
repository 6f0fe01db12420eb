/* Where a container gets its memory: the model's account, or an arena. */
#ifndef SERVER_MODEL_STORE_POOL_H
#define SERVER_MODEL_STORE_POOL_H

#include "protocol/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct pool {
    /* As realloc; a new size of 0 frees.  */
    void *(*resize)(void *owner, void *data, size_t old_size, size_t new_size);
    void *owner;
};

struct pool pool_of_arena(struct arena *arena);

static inline void *pool_take(const struct pool *pool, size_t size)
{
    return pool->resize(pool->owner, NULL, 0, size);
}

static inline void pool_free(const struct pool *pool, void *data, size_t size)
{
    if (data) {
        pool->resize(pool->owner, data, size, 0);
    }
}

void *pool_take_zeroed(const struct pool *pool, size_t size);
char *pool_copy_text(const struct pool *pool, const char *text);
void pool_free_text(const struct pool *pool, const char *text);

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): items are of any type. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

/* Makes room for one more item. False leaves the vector as it was. */
#define VECTOR_MAKE_ROOM(pool, vector)                                                             \
    ((vector).count < (vector).capacity ||                                                         \
     ((vector).items =                                                                             \
          pool_grow(pool, (vector).items, &(vector).capacity, sizeof *(vector).items),             \
      (vector).count < (vector).capacity))

#define VECTOR_FREE(pool, vector)                                                                  \
    (pool_free(pool, (vector).items, (vector).capacity * sizeof *(vector).items),                  \
     (vector).items = NULL, (vector).count = (vector).capacity = 0)
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

/* Returns the items, moved if `capacity` could grow. */
void *pool_grow(const struct pool *pool, void *items, uint32_t *capacity, size_t item_size);

#endif
