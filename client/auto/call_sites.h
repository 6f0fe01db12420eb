/*
 * Numbers the functions and sites that the hooks meet (see client/fold/functions.h). It takes no
 * lock and allocates nothing, so a hook can run in a signal handler or in the program's allocator.
 */
#ifndef CLIENT_AUTO_CALL_SITES_H
#define CLIENT_AUTO_CALL_SITES_H

#include "client/record/hooks.h"

/* Both returns are NULL for the function itself, and the second is for a call of the exit hook. */
struct site_key {
    const void *function;
    const void *hook_return;
    const void *function_return;
    bool is_at_return; /* its hooks are called where the return address is on top of the stack */
};

enum function_state {
    FUNCTION_OFF,
    FUNCTION_WATCHED, /* it is folded, but counts as its caller */
    FUNCTION_SHOWN,
};

struct site_origin {
    struct site_key key;
    uint32_t module, caller_module; /* of the function or hook call, and of function_return */
    uint32_t next_in_bucket;
    _Atomic bool filled;         /* released once it and its site are, and acquired to resolve it */
    _Atomic bool has_huge_frame; /* relaxed, as is the next */
    _Atomic bool has_fixed_frame; /* whose size the unwind tables have given */
    /* The resolver's. */
    bool is_met, is_resolved;
    bool is_learnt; /* patches.c has given the call to its function */
    /* Of a function. */
    enum function_state state;
    bool was_shown;
    struct name *name;
    struct choice *choice; /* libiprof-ondemand's */
};

extern __attribute__((visibility("hidden"))) struct chunks sites;

/* For a number from FIRST_SITE to sites_end(). */
static inline struct call_site *sites_at(uint32_t number)
{
    return call_site_at(&sites, number);
}

struct site_origin *sites_origin(uint32_t number);

/* Finds or adds it. Past the limit a site is its function, and a function is NO_SITE. */
uint32_t sites_number(struct site_key key, const struct hook_services *services);

/* NO_SITE if it has not been added. */
uint32_t sites_find(struct site_key key);

static inline bool sites_is_left_out(uint32_t number)
{
    return SITE_HINT(sites_at(site_function(sites_at(number))), flags) & SITE_LEFT_OUT;
}

/* No site has this number or a higher one yet. */
uint32_t sites_end(void);

/*
 * What the hooks look at: one word for each site, so that no thread can see half of one. It is the
 * site's hash, with a value xored into the low bits. That is the site's number, placed as in an
 * event. Where its frame can change in size it also has CACHE_CHECKS_FRAME, and above the number
 * the slot of the frame that holds the return address.
 */
enum {
    CACHE_BITS = 16,
    CACHE_CHECKS_FRAME = 1,
    CACHE_LEFT_OUT = 2,
    CACHE_SITE_MASK = (SITE_LIMIT - 1) << KIND_BITS,
    CACHE_SLOT_SHIFT = SITE_BITS + KIND_BITS,
    SLOT_BITS = 10,
    CACHE_VALUE_BITS = CACHE_SLOT_SHIFT + SLOT_BITS,
};

/* Stored with release order and loaded with acquire, which publishes the site to other threads. */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t site_cache[1 << CACHE_BITS];

#define HOOK_RETURN_FACTOR UINT64_C(0x9e3779b97f4a7c15)
enum { FUNCTION_RETURN_FACTOR = 0x6659fd93 };

/* Three products that need not wait for each other. Code's addresses vary most in their low bits.
 */
static inline uint64_t site_hash(struct site_key key)
{
    return (uintptr_t)key.hook_return * HOOK_RETURN_FACTOR +
           (uintptr_t)key.function_return * FUNCTION_RETURN_FACTOR +
           (uintptr_t)key.function * 0x7feb352d;
}

static inline _Atomic uint64_t *site_cache_word(uint64_t hash)
{
    return &site_cache[hash / CPU_CODE_ALIGNMENT % (1 << CACHE_BITS)];
}

/* Why the exit hook has to look its function up, which it otherwise need not. Relaxed. */
enum exit_doubt { DOUBT_NOT_RUNNING = 1 << 0, DOUBT_LEFT_OUT = 1 << 1 };
extern __attribute__((visibility("hidden"))) _Atomic uint32_t exit_doubts;

/* A hook gets the version before it looks a site up, so that no stale answer stays in the cache. */
uint32_t sites_version(void);
void sites_remember(uint64_t hash, uint64_t value, uint32_t seen_version);

/* Each sends hooks the slow way once more: that of one site, or all. */
void sites_forget(struct site_key key);
void sites_clear_cache(void);

#endif
