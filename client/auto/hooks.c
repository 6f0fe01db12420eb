/* What -finstrument-functions calls around every function. */
#include "client/auto/call_sites.h"
#include "client/auto/resolver.h"
#include "client/os/auto/loader.h"
#include "client/runtime/edge.h"
#include "client/symbols/modules.h"

/* These read the frame of the function that is entered, between its variables too. */
#define READS_FRAME __attribute__((no_sanitize("address", "thread")))

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the compiler chooses these names. */
IPROF_API void __cyg_profile_func_enter(void *function, void *function_return);
IPROF_API void __cyg_profile_func_exit(void *function, void *function_return);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
IPROF_API __attribute__((weak)) int dlclose(void *handle);

enum {
    SLOT_LIMIT = 1 << SLOT_BITS,
    /* Where a frame can shrink, a slot further up than this might then be past the stack's end. */
    SAFE_SLOTS = 64,
    SMALLEST_PAGE_BYTES = 4096,
};

static inline bool is_enabled(void)
{
    return __atomic_load_n(&iprof_enabled_, __ATOMIC_RELAXED);
}

static bool is_doubted(enum exit_doubt doubt)
{
    return atomic_load_explicit(&exit_doubts, memory_order_relaxed) & doubt;
}

/* The hooks' usual paths do not ask whether profiling has stopped, so it sends them elsewhere. */
__attribute__((noinline)) static uint64_t put_slowly(struct ring *ring, uint64_t stamp,
                                                     uint64_t body)
{
    uint64_t position = iprof_internal_put_slowly(ring, stamp, body);
    if (!is_enabled()) {
        atomic_fetch_or_explicit(&exit_doubts, DOUBT_NOT_RUNNING, memory_order_relaxed);
        sites_clear_cache();
    }
    return position;
}

ALWAYS_INLINE void record(uint64_t body)
{
    struct edge_plan plan = {.clock_word = &iprof_internal_clock_word,
                             .now = iprof_internal_now,
                             .put_slowly = put_slowly};
    edge_now_in_line(plan, iprof_internal_thread.ring, body);
}

/* NO_SITE for what is not to be recorded. */
static uint32_t look_up(struct site_key key)
{
    const struct hook_services *services = resolver_attach();
    if (services && is_doubted(DOUBT_NOT_RUNNING)) {
        atomic_fetch_and_explicit(&exit_doubts, ~(uint32_t)DOUBT_NOT_RUNNING, memory_order_relaxed);
    }
    uint32_t site = services ? sites_number(key, services) : NO_SITE;
    bool is_left_out = site == NO_SITE ||
                       (SITE_HINT(sites_at(site_function(sites_at(site))), flags) & SITE_LEFT_OUT);
    return is_left_out ? NO_SITE : site;
}

static void remember(uint64_t hash, uint64_t value)
{
    uint64_t word = hash ^ value;
    if (atomic_load_explicit(site_cache_word(hash), memory_order_relaxed) != word) {
        atomic_store_explicit(site_cache_word(hash), word, memory_order_release);
    }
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
        (is_inside_a_page || os_is_readable(stack + slot)) && stack[slot] == wanted) {
        return slot;
    }
    for (slot = 0; slot < SLOT_LIMIT && stack[slot] != wanted;) {
        slot++;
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
    if (!is_enabled()) {
        return;
    }
    struct site_key key = {function, hook_return, function_return};
    uint32_t site = look_up(key);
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
    remember(site_hash(key), value);
    if (site != NO_SITE) {
        record(function_event(EVENT_ENTER, stack, site));
    }
}

__attribute__((noinline)) static void exit_slowly(void *function, uint64_t body)
{
    if (!is_enabled()) {
        return;
    }
    uint32_t site = look_up((struct site_key){.function = function});
    remember(function_hash(function),
             site == NO_SITE ? CACHE_LEFT_OUT : (uint64_t)site << KIND_BITS);
    if (site != NO_SITE) {
        record(body);
    }
}

/* The cached value, or with any bit above CACHE_VALUE_BITS set, a miss. */
static inline uint64_t recall(uint64_t hash)
{
    return atomic_load_explicit(site_cache_word(hash), memory_order_acquire) ^ hash;
}

READS_FRAME void __cyg_profile_func_enter(void *function, void *function_return)
{
    void *const *stack = __builtin_dwarf_cfa();
    void *hook_return = __builtin_return_address(0);
    uint64_t known = recall(site_hash((struct site_key){function, hook_return, function_return}));
    if (UNLIKELY(known & ~(uint64_t)CACHE_SITE_MASK)) {
        if (known == CACHE_LEFT_OUT) {
            return;
        }
        if (UNLIKELY(known >> CACHE_VALUE_BITS ||
                     stack[known >> CACHE_SLOT_SHIFT] != function_return)) {
            enter_slowly(function, function_return, hook_return, stack);
            return;
        }
        known &= CACHE_SITE_MASK;
    }
    record(function_event(EVENT_ENTER, stack, NO_SITE) + known);
}

void __cyg_profile_func_exit(void *function, void *function_return)
{
    /* A stack pointer's lowest bit is EXIT_IS_TAIL_CALL. */
    const char *stack = __builtin_dwarf_cfa();
    stack += __builtin_return_address(0) == function_return;
    uint64_t body = function_event(EVENT_EXIT, stack, function_exit_tag(function));
    if (UNLIKELY(atomic_load_explicit(&exit_doubts, memory_order_relaxed))) {
        uint64_t known = recall(function_hash(function));
        if (known == CACHE_LEFT_OUT) {
            return;
        }
        if (UNLIKELY(known >> CACHE_VALUE_BITS)) {
            exit_slowly(function, body);
            return;
        }
    }
    record(body);
}

/* Stands in front of the C library's, as the next library may get this one's addresses. */
int dlclose(void *handle)
{
    int (*real_dlclose)(void *);
    *(void **)&real_dlclose = os_loaded_function(NULL, "dlclose");
    int result = real_dlclose ? real_dlclose(handle) : -1;
    if (modules_notice_unloads()) {
        sites_clear_cache();
    }
    return result;
}
