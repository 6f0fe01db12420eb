/* What -finstrument-functions calls around every function. */
#include "client/auto/modules.h"
#include "client/auto/resolver.h"
#include "client/auto/sites.h"
#include "client/runtime/edge.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These read the frame of the function that is entered, between its variables too. */
#define READS_FRAME __attribute__((no_sanitize("address", "thread")))

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the compiler chooses these names. */
IPROF_API void __cyg_profile_func_enter(void *function, void *function_return);
IPROF_API void __cyg_profile_func_exit(void *function, void *function_return);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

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
__attribute__((noinline)) static uint64_t put_slowly(struct ring *ring, uint64_t index,
                                                     uint64_t stamp, uint64_t body)
{
    index = iprof_internal_put_slowly(ring, index, stamp, body);
    if (!is_enabled()) {
        atomic_fetch_or_explicit(&exit_doubts, DOUBT_NOT_RUNNING, memory_order_relaxed);
        sites_clear_cache();
    }
    return index;
}

ALWAYS_INLINE void record(enum event_kind kind, uint64_t payload)
{
    edge_now_with(
        (struct edge_links){&iprof_internal_clock_word, iprof_internal_now_slowly, put_slowly},
        iprof_internal_thread.ring, event_body(kind, payload));
}

/* NO_SITE for what is not to be recorded. */
static uint32_t look_up(struct site_key key)
{
    const struct hook_services *services = resolver_attach();
    if (services && is_doubted(DOUBT_NOT_RUNNING)) {
        atomic_fetch_and_explicit(&exit_doubts, ~(uint32_t)DOUBT_NOT_RUNNING, memory_order_relaxed);
    }
    uint32_t site = services ? sites_number(key, services) : NO_SITE;
    return SITE_HINT(&sites[sites[site].function], flags) & SITE_LEFT_OUT ? NO_SITE : site;
}

static void remember(struct site_key key, uint32_t site, size_t slot)
{
    uint64_t hash = site_hash(key);
    uint64_t word = hash ^ (slot << SITE_BITS | site);
    if (atomic_load_explicit(site_cache_word(hash), memory_order_relaxed) != word) {
        atomic_store_explicit(site_cache_word(hash), word, memory_order_release);
    }
}

/* The kernel reads the signal set before it refuses the request, and does nothing else. */
static bool is_readable(void *const *word)
{
    int saved_errno = errno;
    bool readable =
        syscall(SYS_rt_sigprocmask, -1, word, NULL, sizeof *word) < 0 && errno == EINVAL;
    errno = saved_errno;
    return readable;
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
        (is_inside_a_page || is_readable(stack + slot)) && stack[slot] == wanted) {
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
    struct site_origin *origin = &site_origins[site];
    if (atomic_load_explicit(&origin->has_huge_frame, memory_order_relaxed)) {
        return 0;
    }
    size_t slot = find_return(stack, frame_pointer, wanted);
    uint32_t bytes = (uint32_t)((slot + 1) * sizeof *stack);
    uint32_t known = SITE_HINT(&sites[site], frame_bytes);
    if (slot == SLOT_LIMIT) {
        atomic_store_explicit(&origin->has_huge_frame, true, memory_order_relaxed);
    }
    bool is_fixed = atomic_load_explicit(&origin->has_fixed_frame, memory_order_relaxed);
    if (!is_fixed && (known == 0 || bytes < known)) {
        atomic_compare_exchange_strong_explicit(&sites[site].frame_bytes, &known, bytes,
                                                memory_order_relaxed, memory_order_relaxed);
    }
    return is_fixed || slot < SAFE_SLOTS ? slot % SLOT_LIMIT : 0;
}

READS_FRAME __attribute__((noinline)) static void
enter_slowly(void *function, void *function_return, void *hook_return, void *const *stack)
{
    if (!is_enabled()) {
        return;
    }
    struct site_key key = {function, hook_return, function_return};
    uint32_t site = look_up(key);
    bool has_frame = site != NO_SITE && site != sites[site].function;
    if (has_frame && !atomic_load_explicit(&site_origins[site].is_placed, memory_order_relaxed)) {
        resolver_attach()->grow_ring();
    }
    /* The hook has left that register as the function had it, and this saved it first of all. */
    void *const *frame_pointer = *(void *const **)__builtin_frame_address(0);
    remember(key, site, has_frame ? measure_frame(site, stack, frame_pointer, function_return) : 0);
    if (site != NO_SITE) {
        record(EVENT_ENTER, function_payload(stack, site));
    }
}

__attribute__((noinline)) static void exit_slowly(void *function, uint64_t payload)
{
    if (!is_enabled()) {
        return;
    }
    struct site_key key = {.function = function};
    uint32_t site = look_up(key);
    remember(key, site, 0);
    if (site != NO_SITE) {
        record(EVENT_EXIT, payload);
    }
}

/* The cached value, or with any bit above CACHE_VALUE_BITS set, a miss. */
static inline uint64_t recall(struct site_key key)
{
    uint64_t hash = site_hash(key);
    return atomic_load_explicit(site_cache_word(hash), memory_order_acquire) ^ hash;
}

READS_FRAME void __cyg_profile_func_enter(void *function, void *function_return)
{
    void *const *stack = __builtin_dwarf_cfa();
    void *hook_return = __builtin_return_address(0);
    uint64_t known = recall((struct site_key){function, hook_return, function_return});
    if (known == NO_SITE) {
        return;
    }
    if (UNLIKELY(known >= 1 << CACHE_VALUE_BITS || stack[known >> SITE_BITS] != function_return)) {
        enter_slowly(function, function_return, hook_return, stack);
    } else {
        record(EVENT_ENTER, function_payload(stack, payload_site(known)));
    }
}

void __cyg_profile_func_exit(void *function, void *function_return)
{
    const char *stack = __builtin_dwarf_cfa();
    uint64_t payload = function_payload(stack, function_exit_tag(function)) +
                       (__builtin_return_address(0) == function_return ? EXIT_IS_TAIL_CALL : 0);
    if (UNLIKELY(atomic_load_explicit(&exit_doubts, memory_order_relaxed))) {
        uint64_t known = recall((struct site_key){.function = function});
        if (known == NO_SITE) {
            return;
        }
        if (UNLIKELY(known >> CACHE_VALUE_BITS)) {
            exit_slowly(function, payload);
            return;
        }
    }
    record(EVENT_EXIT, payload);
}

/* Stands in front of the C library's, as the next library may get this one's addresses. */
IPROF_API __attribute__((weak)) int dlclose(void *handle)
{
    int (*real_dlclose)(void *);
    *(void **)&real_dlclose = dlsym(RTLD_NEXT, "dlclose");
    int result = real_dlclose ? real_dlclose(handle) : -1;
    if (modules_notice_unloads()) {
        sites_clear_cache();
    }
    return result;
}
