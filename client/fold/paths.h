/* One channel's call paths, each with its tally for the frame that is running. */
#ifndef CLIENT_FOLD_PATHS_H
#define CLIENT_FOLD_PATHS_H

#include "client/base/array.h"
#include "client/base/cpu.h"
#include "client/base/hash.h"
#include "client/base/order.h"
#include "client/fold/slice.h"

#include <assert.h>

enum { PATH_LIMIT = 1 << 20, PATH_DEPTH_LIMIT = 1024 };

/* One cache line. */
struct path {
    _Alignas(CACHE_LINE_BYTES) uint64_t key; /* the address of its struct name, or a function_key */
    uint32_t parent;
    uint32_t next_in_bucket;
    struct tally tally;
    uint16_t depth; /* 0 for a root */
    bool active;    /* it is on the list of paths that the next slice looks at */
    bool used;      /* a root that has had an owner */
};

struct paths {
    struct buffer items;
    uint32_t *buckets; /* and after them the guesses */
    uint32_t bucket_mask;
    uint32_t last_entered; /* by a function; it picks the guess for the next */
    struct buffer active;  /* uint32_t. It has room for every path, and one more. */
    struct buffer further; /* struct further_tally, for each path that has ever had one */
    struct buffer changes;
};

bool paths_init(struct paths *paths);
void paths_release(struct paths *paths);

static inline struct path *paths_at(const struct paths *paths, uint32_t index)
{
    assert(index < COUNT(struct path, paths->items));
    return ITEMS(struct path, paths->items) + index;
}

/* Room for quick_functions.c to note paths in. Growth clears it, and past a limit they share. */
enum { GUESSES_OF_A_PATH = 8, GUESS_LIMIT = 1 << 21 };

static inline size_t paths_guess_count(uint32_t bucket_mask)
{
    return smaller(((size_t)bucket_mask + 1) / 2 * GUESSES_OF_A_PATH, GUESS_LIMIT);
}

static inline uint32_t *paths_guesses(const struct paths *paths)
{
    return paths->buckets + paths->bucket_mask + 1;
}

static inline uint32_t *paths_bucket(const struct paths *paths, uint32_t parent, uint64_t key)
{
    return &paths->buckets[hash_word(key ^ (uint64_t)parent << 32) & paths->bucket_mask];
}

/* Also gives its number. Where there is none, that is NO_PATH, which matches no parent. */
ALWAYS_INLINE struct path *paths_look_up(const struct paths *paths, uint32_t parent, uint64_t key,
                                         uint32_t *index)
{
    struct path *path = paths_at(paths, *index = *paths_bucket(paths, parent, key));
    while (UNLIKELY(path->key != key) || UNLIKELY(path->parent != parent)) {
        if (*index == NO_PATH) {
            return NULL;
        }
        path = paths_at(paths, *index = path->next_in_bucket);
    }
    return path;
}

static inline uint32_t paths_find(const struct paths *paths, uint32_t parent, uint64_t key)
{
    uint32_t index;
    paths_look_up(paths, parent, key, &index);
    return index;
}

static inline struct path *paths_activate_at(struct paths *paths, struct path *path, uint32_t index)
{
    if (UNLIKELY(!path->active)) {
        path->active = true;
        ITEMS(uint32_t, paths->active)[COUNT(uint32_t, paths->active)] = index;
        paths->active.size += sizeof index;
    }
    return path;
}

/* Returns the path, which the next slice will then look at. */
static inline struct path *paths_activate(struct paths *paths, uint32_t index)
{
    return paths_activate_at(paths, paths_at(paths, index), index);
}

/* Each finds the path or adds it, and gives NO_PATH only when memory has run out. */
uint32_t paths_root(struct paths *paths, struct name *name);
uint32_t paths_own_cost(struct paths *paths, uint32_t root);
/* Past a limit, the path is that of the same zone under the root's (overflow). */
uint32_t paths_child(struct paths *paths, uint32_t root, uint32_t parent, uint64_t key);

/* For a child that `parent` does not have: the path that takes its place past a limit, or NO_PATH.
 */
uint32_t paths_find_overflowed(const struct paths *paths, uint32_t root, uint32_t parent,
                               uint64_t key);

void paths_rename_root(struct paths *paths, uint32_t root, struct name *name);
void paths_log_change(struct paths *paths, struct path_change change);

uint32_t paths_root_of(const struct paths *paths, uint32_t index);

/* In a forked child: the limits count from nothing again. */
void paths_forget_all(void);

#endif
