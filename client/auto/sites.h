/*
 * Numbers the functions and sites that the hooks meet (see client/fold/functions.h). It takes no
 * lock and allocates nothing, so a hook can run in a signal handler or in the program's allocator.
 */
#ifndef CLIENT_AUTO_SITES_H
#define CLIENT_AUTO_SITES_H

#include "client/record/hooks.h"

enum {
    /* A scope is a compiled function's number, shifted by this, plus a depth of inlining in it. */
    SCOPE_SHIFT = 8,
    SCOPE_DEPTH_LIMIT = 1 << (SCOPE_SHIFT - 1),
};

enum site_flag {
    SITE_INLINED = 1 << 0,  /* the debug information says so */
    SITE_HANDLER = 1 << 1,  /* the kernel calls it, maybe on another stack */
    SITE_LEFT_OUT = 1 << 2, /* by the user's filters */
};

/* The atomics are relaxed: each is a hint that is safe to use alone, and 0 while unknown. */
struct site {
    _Alignas(32) uint32_t function;
    uint32_t exit_tag;
    uint32_t return_address;       /* its low bits */
    _Atomic uint32_t scope;        /* where the hook is called */
    _Atomic uint32_t caller_scope; /* where the function is called, or inlined */
    _Atomic uint32_t frame_bytes;  /* at least this much lies between it and its caller's frame */
    _Atomic uint32_t flags;
};

#define SITE_HINT(site, member) atomic_load_explicit(&(site)->member, memory_order_relaxed)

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
    _Atomic bool is_placed;      /* by the worker. Relaxed */
    _Atomic bool has_huge_frame; /* relaxed, as is the next */
    _Atomic bool has_fixed_frame; /* whose size the unwind tables have given */
};

extern __attribute__((visibility("hidden"))) struct site sites[SITE_LIMIT];
extern __attribute__((visibility("hidden"))) struct site_origin site_origins[SITE_LIMIT];

/* Finds or adds it. Past the limit a site is its function, and a function is NO_SITE. */
uint32_t sites_number(struct site_key key, const struct hook_services *services);

/* No site has this number or a higher one yet. */
uint32_t sites_end(void);

/*
 * What the hooks look at: one word for each site, so that no thread can see half of one. It is the
 * site's hash, with a value xored into the low bits: where in the frame the return address is, and
 * below that the site's number. A function that is left out has NO_SITE.
 */
enum { CACHE_BITS = 15, SLOT_BITS = 10, CACHE_VALUE_BITS = SLOT_BITS + SITE_BITS };

/* Stored with release order and loaded with acquire, which publishes the site to other threads. */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t site_cache[1 << CACHE_BITS];

/* A product's top bits are its best, so they are moved down to where they pick the word. */
static inline uint64_t site_hash(struct site_key key)
{
    uint64_t returns = (uintptr_t)key.hook_return + (uintptr_t)key.function_return * 0x6659fd93;
    uint64_t product =
        ((uintptr_t)key.function + (returns << 24 | returns >> 40)) * UINT64_C(0x9e3779b97f4a7c15);
    return product << CACHE_BITS | product >> (64 - CACHE_BITS);
}

static inline _Atomic uint64_t *site_cache_word(uint64_t hash)
{
    return &site_cache[hash % (1 << CACHE_BITS)];
}

/* Why the exit hook has to look its function up, which it otherwise need not. Relaxed. */
enum exit_doubt { DOUBT_NOT_RUNNING = 1 << 0, DOUBT_LEFT_OUT = 1 << 1 };
extern __attribute__((visibility("hidden"))) _Atomic uint32_t exit_doubts;

void sites_clear_cache(void);

#endif
