/* Starts the counting: at the first call of a wrapper, or at load where a sanitizer has hooks. */
#include "client/alloc/counting.h"

#include "client/os/addon/linking.h"
#include "client/record/addon_api.h"

#include <errno.h>
#include <iprof/iprof.h>
#include <stdlib.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the C library's names, and the sanitizers'. */
void *__libc_malloc(size_t size);
void __libc_free(void *block);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_valloc(size_t size);
void *__libc_pvalloc(size_t size);
OS_IF_LINKED size_t __sanitizer_get_allocated_size(const void *block);
OS_IF_LINKED int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                                           void (*)(const void *));
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

/* What a link names to keep this library, which in turn keeps libiprof. */
IPROF_API void (*const iprof_alloc_anchor)(const void *, size_t) = iprof_alloc;

static struct ring no_ring;
OS_THREAD_LOCAL struct counting_thread counting_thread = {.no_ring = &no_ring};

static enum { UNPREPARED, SEARCHING, PREPARED } stage;
static bool malloc_was_called;
static const struct addon_api *client;

static bool has_sanitizer(void)
{
    return __sanitizer_get_allocated_size && __sanitizer_install_malloc_and_free_hooks;
}

/* The search itself gets no memory, which the C library can bear. */
static bool is_prepared(void)
{
    counting_prepare();
    return stage == PREPARED;
}

static void *first_malloc(size_t size)
{
    malloc_was_called = true;
    return is_prepared() ? counting.malloc(size) : NULL;
}

static void first_free(void *block)
{
    if (is_prepared()) {
        counting.free(block);
    }
}

static void *first_calloc(size_t count, size_t size)
{
    return is_prepared() ? counting.calloc(count, size) : NULL;
}

static void *first_realloc(void *block, size_t size)
{
    return is_prepared() ? counting.realloc(block, size) : NULL;
}

static int plain_posix_memalign(void **block, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) {
        return EINVAL;
    }
    void *made = __libc_memalign(alignment, size);
    *block = made ? made : *block;
    return made ? 0 : ENOMEM;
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
        real_malloc = counting.malloc;
        counting.malloc = watched_malloc;
        free(allocate(1));
        counting.malloc = real_malloc;
    }
    return malloc_was_called;
}

static void attach(void)
{
    counting.put_slowly = put_nowhere;
    client = os_find_client();
    if (client && !is_in_front()) {
        client->add_problem(PROBLEM_MALLOC_NOT_WRAPPED, 1);
    } else if (client && client->count_malloc()) {
        counting.ring_distance = (uintptr_t)&client->thread()->ring - (uintptr_t)&counting_thread;
        counting.put_slowly = client->put_block_slowly;
    }
}

static void *put_first(void *block, uint64_t action)
{
    if (stage == PREPARED && !has_sanitizer() && os_has_started()) {
        attach();
        return counting.put_slowly(block, action);
    }
    return block;
}

struct counting counting = {first_malloc, first_free, first_calloc, first_realloc,
                            .put_slowly = put_first};

/* There is no next one in a static program, or where the C library comes first. */
#define FIND(name, plain)                                                                          \
    *(void **)&found.name = os_next_function(#name);                                               \
    found.name = found.name ? found.name : (plain)

void counting_prepare(void)
{
    if (stage != UNPREPARED) {
        return;
    }
    stage = SEARCHING;
    struct counting found = counting;
    FIND(malloc, __libc_malloc);
    FIND(free, __libc_free);
    FIND(calloc, __libc_calloc);
    FIND(realloc, __libc_realloc);
    FIND(posix_memalign, plain_posix_memalign);
    FIND(aligned_alloc, __libc_memalign);
    FIND(memalign, __libc_memalign);
    FIND(valloc, __libc_valloc);
    FIND(pvalloc, __libc_pvalloc);
    counting = found;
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
    if (counting.put_slowly != put_first) {
        return;
    }
    if (!has_sanitizer()) {
        attach();
        return;
    }
    counting.put_slowly = put_nowhere;
    client = os_find_client();
    if (client && client->count_malloc()) {
        __sanitizer_install_malloc_and_free_hooks(on_sanitizers_malloc, on_sanitizers_free);
    }
}
