/* Starts the counting. Other libraries can allocate before this one is loaded. */
#include "client/alloc/counting.h"

#include "client/os/addon/linking.h"
#include "client/record/addon_api.h"

#include <iprof/iprof.h>
#include <stdlib.h>

/* What a link names to keep this library, which in turn keeps libiprof. */
IPROF_API void (*const iprof_alloc_anchor)(const void *, size_t) = iprof_alloc;

enum { MOST_CLIENTS = 4 };

static struct ring no_ring;
OS_THREAD_LOCAL struct counting_thread counting_thread = {.no_ring = &no_ring};

static enum { UNPREPARED, SEARCHING, PREPARED } stage;
static bool malloc_was_called;
static bool has_looked_for_client;
static const void *clients[MOST_CLIENTS];
static size_t client_count;
static const struct addon_api *client;

/* The search itself gets no memory, which the C library can bear. */
static bool is_prepared(void)
{
    counting_prepare();
    return stage == PREPARED;
}

static void *first_malloc(size_t size)
{
    malloc_was_called = true;
    return is_prepared() ? counting.next.malloc(size) : NULL;
}

static void first_free(void *block)
{
    if (is_prepared()) {
        counting.next.free(block);
    }
}

static void *first_calloc(size_t count, size_t size)
{
    return is_prepared() ? counting.next.calloc(count, size) : NULL;
}

static void *first_realloc(void *block, size_t size)
{
    return is_prepared() ? counting.next.realloc(block, size) : NULL;
}

static void *put_nowhere(void *block, uint64_t action)
{
    (void)action;
    return block;
}

static void *(*real_malloc)(size_t);

static void *watched_malloc(size_t size)
{
    malloc_was_called = true;
    return real_malloc(size);
}

/* Not so where the program has a malloc of its own, or has linked one ahead of this library. */
static bool is_in_front(void)
{
    if (!malloc_was_called) {
        void *(*volatile allocate)(size_t) = malloc;
        real_malloc = counting.next.malloc;
        counting.next.malloc = watched_malloc;
        free(allocate(1));
        counting.next.malloc = real_malloc;
    }
    return malloc_was_called;
}

/* `client` stays NULL unless it takes the events. */
static void attach(void)
{
    if (has_looked_for_client) {
        return;
    }
    has_looked_for_client = true;
    client_count = os_find_clients(clients, MOST_CLIENTS);
    const struct addon_api *first = clients[0];
    if (first && !counting_has_sanitizer() && !is_in_front()) {
        first->add_problem(PROBLEM_MALLOC_NOT_WRAPPED, 1);
    } else if (first && first->count_malloc()) {
        client = first;
    }
}

/* Until this library is loaded. A client that is not the program's allocates as it loads, too. */
static void *put_first(void *block, uint64_t action)
{
    if (stage != PREPARED || counting_has_sanitizer() || !os_has_started()) {
        return block;
    }
    attach();
    bool is_programs = client != NULL;
    for (size_t i = 1; i < client_count; i++) {
        is_programs &= !((const struct addon_api *)clients[i])->thread()->guarded;
    }
    return is_programs ? client->put_block_slowly(block, action) : block;
}

struct counting counting = {
    {.malloc = first_malloc, .free = first_free, .calloc = first_calloc, .realloc = first_realloc},
    .put_slowly = put_first};

void counting_prepare(void)
{
    if (stage != UNPREPARED) {
        return;
    }
    stage = SEARCHING;
    counting.next = os_next_allocator();
    stage = PREPARED;
}

struct counting counting_suspend(void)
{
    struct counting before = counting;
    counting.ring_distance = 0;
    counting.put_slowly = put_nowhere;
    return before;
}

static void on_sanitizers_malloc(const void *block, size_t size)
{
    if (block) {
        client->put_block(block, BLOCK_ALLOCATED + size);
    }
}

static void on_sanitizers_free(const void *block)
{
    if (block) {
        client->put_block(block, BLOCK_FREED);
    }
}

/* A sanitizer's allocator comes before any wrapper, and its strdup and the like call none. */
__attribute__((constructor(102))) static void on_load(void)
{
    counting_prepare();
    attach();
    bool wrappers_count = client && !counting_has_sanitizer();
    counting.put_slowly = wrappers_count ? client->put_block_slowly : put_nowhere;
    if (wrappers_count) {
        counting.ring_distance = (uintptr_t)&client->thread()->ring - (uintptr_t)&counting_thread;
    } else if (client) {
        __sanitizer_install_malloc_and_free_hooks(on_sanitizers_malloc, on_sanitizers_free);
    }
}
