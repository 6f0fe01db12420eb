#include "client/fold/paths.h"

#include "client/base/problems.h"
#include "client/fold/functions.h"
#include "client/os/memory.h"
#include "protocol/bounds.h"

enum {
    FIRST_BUCKETS = 1 << 10,
    /* A collision costs the fold a wrong branch, so a table is kept sparse while that is cheap. */
    SPARSE_BUCKETS = 1 << 14,
    /* What is left over in each is one (overflow) or (iprof) for every channel and root. */
    ROOT_LIMIT = MAX_CHANNELS / 2,
    OVERFLOW_PATH_LIMIT = MAX_NODES - 4 * MAX_CHANNELS,
};

/* Of all channels together. Relaxed: the limits have room for a race. */
static _Atomic uint32_t path_count, root_count;

static size_t table_bytes(uint32_t mask)
{
    return (mask + 1 + paths_guess_count(mask)) * sizeof(uint32_t);
}

static void link_path(struct paths *paths, uint32_t index)
{
    struct path *path = paths_at(paths, index);
    uint32_t *link = paths_bucket(paths, path->parent, path->key);
    /* At the end, as the paths that are met first tend to be those that are taken most. */
    while (*link != NO_PATH) {
        link = &paths_at(paths, *link)->next_in_bucket;
    }
    path->next_in_bucket = NO_PATH;
    *link = index;
}

static bool rehash(struct paths *paths, uint32_t mask)
{
    uint32_t *buckets = os_map(table_bytes(mask));
    if (!buckets) {
        return false;
    }
    if (paths->buckets) {
        os_unmap(paths->buckets, table_bytes(paths->bucket_mask));
    }
    os_use_large_pages(buckets, table_bytes(mask));
    os_use_large_pages(paths->items.data, paths->items.capacity);
    paths->buckets = buckets;
    paths->bucket_mask = mask;
    for (uint32_t index = 1; index < COUNT(struct path, paths->items); index++) {
        link_path(paths, index);
    }
    return true;
}

bool paths_init(struct paths *paths)
{
    *paths = (struct paths){0};
    paths->items = paths->active = paths->further = paths->changes = MAPPED_BUFFER;
    struct path top = {.parent = UINT32_MAX, .active = true};
    return buffer_append(&paths->items, &top, sizeof top) &&
           buffer_reserve(&paths->active, sizeof(uint32_t)) && rehash(paths, FIRST_BUCKETS - 1);
}

void paths_release(struct paths *paths)
{
    if (paths->buckets) {
        os_unmap(paths->buckets, table_bytes(paths->bucket_mask));
        paths->buckets = NULL;
    }
    buffer_release(&paths->items);
    buffer_release(&paths->active);
    buffer_release(&paths->further);
    buffer_release(&paths->changes);
}

void paths_log_change(struct paths *paths, struct path_change change)
{
    if (!buffer_append(&paths->changes, &change, sizeof change)) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
    }
}

static uint32_t add(struct paths *paths, uint32_t parent, uint64_t key, uint16_t depth)
{
    uint32_t index = (uint32_t)COUNT(struct path, paths->items);
    struct path path = {.key = key, .parent = parent, .depth = depth};
    if (!buffer_reserve(&paths->changes, sizeof(struct path_change)) ||
        !buffer_reserve(&paths->active, (index + 1) * sizeof index - paths->active.size) ||
        !buffer_append(&paths->items, &path, sizeof path)) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return NO_PATH;
    }
    uint64_t caller = paths_at(paths, parent)->key;
    paths_log_change(
        paths,
        (struct path_change){.kind = PATH_ADDED,
                             .path = parent,
                             .calling_function = key_is_function(caller) ? key_function(caller) : 0,
                             .name = name_at(key)});
    atomic_fetch_add_explicit(&path_count, 1, memory_order_relaxed);
    size_t buckets = paths->bucket_mask + 1;
    if (index < buckets / (buckets < SPARSE_BUCKETS ? 8 : 2) ||
        !rehash(paths, 2 * paths->bucket_mask + 1)) {
        link_path(paths, index);
    }
    return index;
}

static uint32_t find_or_add(struct paths *paths, uint32_t parent, struct name *name, uint16_t depth)
{
    uint32_t index = paths_find(paths, parent, (uintptr_t)name);
    return index != NO_PATH ? index : add(paths, parent, (uintptr_t)name, depth);
}

uint32_t paths_root(struct paths *paths, struct name *name)
{
    if (paths_find(paths, NO_PATH, (uintptr_t)name) == NO_PATH &&
        (atomic_load_explicit(&root_count, memory_order_relaxed) >= ROOT_LIMIT ||
         atomic_fetch_add_explicit(&root_count, 1, memory_order_relaxed) >= ROOT_LIMIT)) {
        problem_add(PROBLEM_NAME_LIMIT, 1);
        name = &overflow_name;
    }
    return find_or_add(paths, NO_PATH, name, 0);
}

uint32_t paths_own_cost(struct paths *paths, uint32_t root)
{
    return find_or_add(paths, root, &own_cost_name, 1);
}

/* Paths here count as being at the depth limit, so that their callees are filed beside them. */
static uint32_t overflow_path(struct paths *paths, uint32_t root, uint64_t key, uint32_t count)
{
    uint32_t overflow = find_or_add(paths, root, &overflow_name, 1);
    if (overflow == NO_PATH || name_at(key) == &overflow_name) {
        return overflow;
    }
    uint32_t index = paths_find(paths, overflow, key);
    if (index == NO_PATH) {
        problem_add(count >= PATH_LIMIT ? PROBLEM_NODE_LIMIT : PROBLEM_DEPTH_LIMIT, 1);
        index =
            count < OVERFLOW_PATH_LIMIT ? add(paths, overflow, key, PATH_DEPTH_LIMIT) : overflow;
    }
    return index;
}

uint32_t paths_child(struct paths *paths, uint32_t root, uint32_t parent, uint64_t key)
{
    uint32_t index = paths_find(paths, parent, key);
    if (index != NO_PATH) {
        return index;
    }
    uint32_t count = atomic_load_explicit(&path_count, memory_order_relaxed);
    uint16_t depth = paths_at(paths, parent)->depth;
    if (count >= PATH_LIMIT || depth >= PATH_DEPTH_LIMIT) {
        return overflow_path(paths, root, key, count);
    }
    return add(paths, parent, key, (uint16_t)(depth + 1));
}

uint32_t paths_find_overflowed(const struct paths *paths, uint32_t root, uint32_t parent,
                               uint64_t key)
{
    bool overflows = atomic_load_explicit(&path_count, memory_order_relaxed) >= PATH_LIMIT ||
                     paths_at(paths, parent)->depth >= PATH_DEPTH_LIMIT;
    uint32_t overflow = overflows ? paths_find(paths, root, (uintptr_t)&overflow_name) : NO_PATH;
    return overflow != NO_PATH ? paths_find(paths, overflow, key) : NO_PATH;
}

void paths_rename_root(struct paths *paths, uint32_t root, struct name *name)
{
    struct path *path = paths_at(paths, root);
    uint32_t *link = paths_bucket(paths, NO_PATH, path->key);
    while (*link != root) {
        assert(*link != NO_PATH);
        link = &paths_at(paths, *link)->next_in_bucket;
    }
    *link = path->next_in_bucket;
    path->key = (uintptr_t)name;
    link_path(paths, root);
    paths_log_change(paths, (struct path_change){.kind = ROOT_RENAMED, .path = root, .name = name});
}

uint32_t paths_root_of(const struct paths *paths, uint32_t index)
{
    while (paths_at(paths, index)->parent != NO_PATH) {
        index = paths_at(paths, index)->parent;
    }
    return index;
}

void paths_forget_all(void)
{
    atomic_store_explicit(&path_count, 0, memory_order_relaxed);
    atomic_store_explicit(&root_count, 0, memory_order_relaxed);
}
