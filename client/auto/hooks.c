#include "client/auto/hooks.h"

#include "client/auto/resolver.h"
#include "client/os/auto/loader.h"
#include "client/os/stack_pointer.h"
#include "client/runtime/edge.h"

/* These read the frame of the function that is entered, between its variables too. */
#define READS_FRAME __attribute__((no_sanitize("address", "thread")))

enum {
    SLOT_LIMIT = 1 << SLOT_BITS,
    /* Where a frame can shrink, a slot further up than this might then be past the stack's end. */
    SAFE_SLOTS = 64,
    SMALLEST_PAGE_BYTES = 4096,
};

/* An ifunc resolver runs before libiprof can be reached. Its hooks find nothing in the cache. */
static inline bool can_record(void)
{
    return os_program_has_started() && hooks_are_enabled();
}

static bool is_doubted(enum exit_doubt doubt)
{
    return atomic_load_explicit(&exit_doubts, memory_order_relaxed) & doubt;
}

/* The hooks' usual paths do not ask whether profiling has stopped, so it sends them elsewhere. */
__attribute__((noinline)) uint64_t hooks_put_slowly(struct ring *ring, uint64_t stamp,
                                                    uint64_t body)
{
    uint64_t position = iprof_internal_put_slowly(ring, stamp, body);
    if (!hooks_are_enabled()) {
        atomic_fetch_or_explicit(&exit_doubts, DOUBT_NOT_RUNNING, memory_order_relaxed);
        sites_clear_cache();
    }
    return position;
}

ALWAYS_INLINE void record(uint64_t body)
{
    struct edge_plan plan = {.clock_word = &iprof_internal_clock_word,
                             .now = iprof_internal_now,
                             .put_slowly = hooks_put_slowly};
    edge_now_in_line(plan, iprof_internal_thread.ring, body);
}

void hooks_record(uint64_t body)
{
    record(body);
}

uint32_t hooks_look_up(struct site_key key)
{
    const struct hook_services *services = resolver_attach();
    if (services && is_doubted(DOUBT_NOT_RUNNING)) {
        services->hook_has_run();
        atomic_fetch_and_explicit(&exit_doubts, ~(uint32_t)DOUBT_NOT_RUNNING, memory_order_relaxed);
    }
    uint32_t site = services ? sites_number(key, services) : NO_SITE;
    return site == NO_SITE || sites_is_left_out(site) ? NO_SITE : site;
}

/* Where in the frame the return address is, or SLOT_LIMIT. It may find a stale copy further down.
 */
READS_FRAME static size_t find_return(void *const *stack, void *const *frame_pointer,
                                      const void *wanted)
{
    /* The register may hold anything, so it is followed only to where a frame's record can be. */
    size_t offset = (uintptr_t)frame_pointer - (uintptr_t)stack;
    size_t slot = offset / sizeof *stack + 1;
    bool is_inside_a_page = (uintptr_t)frame_pointer % SMALLEST_PAGE_BYTES != 0;
    if (offset % (2 * sizeof *stack) == 0 && slot < SLOT_LIMIT &&
        (is_inside_a_page || os_is_readable(stack + slot)) &&
        cpu_plain_return(stack[slot]) == wanted) {
        return slot;
    }
    for (slot = 0; slot < SLOT_LIMIT; slot++) {
        if ((uintptr_t)(stack + slot) % SMALLEST_PAGE_BYTES == 0 && !os_is_readable(stack + slot)) {
            return SLOT_LIMIT;
        }
        if (cpu_plain_return(stack[slot]) == wanted) {
            break;
        }
    }
    return slot;
}

/*
 * Taking a frame for smaller than it is, is safe. Alignment and alloca change its size, so the hook
 * checks the slot that this returns on every call, and the smallest size is kept.
 */
static size_t measure_frame(uint32_t site, void *const *stack, void *const *frame_pointer,
                            const void *wanted)
{
    struct site_origin *origin = sites_origin(site);
    if (atomic_load_explicit(&origin->has_huge_frame, memory_order_relaxed)) {
        return 0;
    }
    size_t slot = find_return(stack, frame_pointer, wanted);
    uint32_t bytes = (uint32_t)((slot + 1) * sizeof *stack);
    uint32_t known = atomic_load_explicit(&sites_at(site)->frame_bytes, memory_order_acquire);
    if (slot == SLOT_LIMIT) {
        atomic_store_explicit(&origin->has_huge_frame, true, memory_order_relaxed);
    }
    /* The worker may just have found the true size, which it releases after this flag. */
    bool is_fixed = atomic_load_explicit(&origin->has_fixed_frame, memory_order_relaxed);
    if (!is_fixed && (known == 0 || bytes < known)) {
        atomic_compare_exchange_strong_explicit(&sites_at(site)->frame_bytes, &known, bytes,
                                                memory_order_relaxed, memory_order_relaxed);
    }
    return slot < SAFE_SLOTS ? slot : 0;
}

READS_FRAME __attribute__((noinline)) static void
enter_slowly(void *function, void *function_return, void *hook_return, void *const *stack)
{
    if (!can_record()) {
        return;
    }
    uint32_t version = sites_version();
    struct site_key key = {function, hook_return, function_return, false};
    uint32_t site = hooks_look_up(key);
    bool has_frame = site != NO_SITE && site != site_function(sites_at(site));
    if (has_frame && !atomic_load_explicit(&sites_at(site)->is_placed, memory_order_relaxed)) {
        resolver_attach()->grow_ring();
    }
    uint64_t value = site == NO_SITE ? CACHE_LEFT_OUT : (uint64_t)site << KIND_BITS;
    if (has_frame &&
        !atomic_load_explicit(&sites_origin(site)->has_fixed_frame, memory_order_relaxed)) {
        /* The hook has left that register as the function had it, and this saved it first of all.
         */
        void *const *frame_pointer = *(void *const **)__builtin_frame_address(0);
        uint64_t slot = measure_frame(site, stack, frame_pointer, function_return);
        value |= slot << CACHE_SLOT_SHIFT | CACHE_CHECKS_FRAME;
    }
    sites_remember(site_hash(key), value, version);
    if (site != NO_SITE) {
        record(function_event(EVENT_ENTER, stack, site));
    }
}

/* `hook_return` is NULL where the hook was jumped to, as the jump is nowhere to be seen. */
__attribute__((noinline)) static void exit_slowly(void *function, void *hook_return, uint64_t body)
{
    if (!can_record()) {
        return;
    }
    uint32_t version = sites_version();
    struct site_key key = {function, .hook_return = hook_return};
    bool is_left_out = hooks_look_up((struct site_key){.function = function}) == NO_SITE;
    if (is_left_out) {
        hooks_look_up(key); /* so that the resolver learns of this call */
    }
    sites_remember(site_hash(key), is_left_out ? CACHE_LEFT_OUT : 0, version);
    if (!is_left_out) {
        record(body);
    }
}

/* The cached value, or with any bit above CACHE_VALUE_BITS set, a miss. */
static inline uint64_t recall(uint64_t hash)
{
    return atomic_load_explicit(site_cache_word(hash), memory_order_acquire) ^ hash;
}

READS_FRAME void hooks_enter(void *function, void *function_return)
{
    void *const *stack = CALLERS_STACK;
    function_return = (void *)cpu_plain_return(function_return);
    void *hook_return = __builtin_return_address(0);
    uint64_t known =
        recall(site_hash((struct site_key){function, hook_return, function_return, false}));
    if (UNLIKELY(known & ~(uint64_t)CACHE_SITE_MASK)) {
        if (known == CACHE_LEFT_OUT) {
            return;
        }
        if (UNLIKELY(known >> CACHE_VALUE_BITS ||
                     cpu_plain_return(stack[known >> CACHE_SLOT_SHIFT]) != function_return)) {
            enter_slowly(function, function_return, hook_return, stack);
            return;
        }
        known &= CACHE_SITE_MASK;
    }
    record(function_event(EVENT_ENTER, stack, NO_SITE) + known);
}

void hooks_exit(void *function, void *function_return)
{
    /* A stack pointer's lowest bit is EXIT_IS_TAIL_CALL. */
    const char *stack = CALLERS_STACK;
    void *hook_return = __builtin_return_address(0);
    function_return = (void *)cpu_plain_return(function_return);
    stack += hook_return == function_return;
    uint64_t body = function_event(EVENT_EXIT, stack, function_exit_tag(function));
    if (UNLIKELY(atomic_load_explicit(&exit_doubts, memory_order_relaxed))) {
        hook_return = hook_return == function_return ? NULL : hook_return;
        uint64_t known = recall(site_hash((struct site_key){function, .hook_return = hook_return}));
        if (known == CACHE_LEFT_OUT) {
            return;
        }
        if (UNLIKELY(known >> CACHE_VALUE_BITS)) {
            exit_slowly(function, hook_return, body);
            return;
        }
    }
    record(body);
}
