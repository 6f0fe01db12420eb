/*
 * Numbers the functions and sites that the hooks meet (see client/fold/functions.h). It takes no
 * lock and allocates nothing, so a hook can run in a signal handler or in the program's allocator.
 */
#ifndef CLIENT_AUTO_CALL_SITES_H
#define CLIENT_AUTO_CALL_SITES_H

#include "client/record/hooks.h"

/* All but `function` are NULL for the function itself. */
struct site_key {
    const void *function;
    const void *hook_return;
    const void *function_return;
};

struct site_origin {
    struct site_key key;
    uint32_t module, caller_module; /* of the function or hook call, and of function_return */
    uint32_t next_in_bucket;
    _Atomic bool filled;         /* released once it and its site are, and acquired to resolve it */
    _Atomic bool has_huge_frame; /* relaxed, as is the next */
    _Atomic bool has_fixed_frame; /* whose size the unwind tables have given */
    /* The resolver's. */
    bool is_resolved;
    struct name *name; /* of a function, or NULL if it is left out */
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

/* Three products that need not wait for each other. Code's addresses vary most in their low bits.
 */
static inline uint64_t site_hash(struct site_key key)
{
    return (uintptr_t)key.hook_return * UINT64_C(0x9e3779b97f4a7c15) +
           (uintptr_t)key.function_return * 0x6659fd93 + (uintptr_t)key.function * 0x7feb352d;
}

/* For an exit. A product's top bits are its best, so they go down to where they pick the word. */
static inline uint64_t function_hash(const void *function)
{
    uint64_t product = (uintptr_t)function * UINT64_C(0xd6e8feb86659fd93);
    enum { MOVED_BITS = CACHE_BITS + 2 };
    return product << MOVED_BITS | product >> (64 - MOVED_BITS);
}

static inline _Atomic uint64_t *site_cache_word(uint64_t hash)
{
    return &site_cache[hash / CPU_CODE_ALIGNMENT % (1 << CACHE_BITS)];
}

/* Why the exit hook has to look its function up, which it otherwise need not. Relaxed. */
enum exit_doubt { DOUBT_NOT_RUNNING = 1 << 0, DOUBT_LEFT_OUT = 1 << 1 };
extern __attribute__((visibility("hidden"))) _Atomic uint32_t exit_doubts;

/* Each sends hooks the slow way once more: that of one site, or all. */
void sites_forget(struct site_key key);
void sites_clear_cache(void);

#endif
