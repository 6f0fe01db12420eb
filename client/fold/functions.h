/*
 * What the fold knows of instrumented functions, all of which libiprof-auto tells it.
 *
 * A site is one call of the entry hook for one return address, and a function is a site too. Both
 * are numbered as they are first seen. An entry holds its site, an exit the low bits of the
 * function's address, and both the stack pointer.
 */
#ifndef CLIENT_FOLD_FUNCTIONS_H
#define CLIENT_FOLD_FUNCTIONS_H

#include "client/base/chunks.h"
#include "client/fold/event.h"
#include "client/fold/switching.h"
#include "client/os/lock.h"

#include <stdatomic.h>

enum {
    SITE_BITS = 19,
    SITE_LIMIT = 1 << SITE_BITS,
    FIRST_SITE = 1,
    TAG_OF_A_ZONE = 0, /* such an exit says only where the stack is, as a manual zone begins */
    TAG_AT_RETURN = 1, /* the entry had the very same stack pointer, so no tag is needed */
    FRAME_SHIFT = 32,
    FRAME_ALIGNMENT = 8,
};

/* The exit hook was jumped to, so its stack pointer is already the caller's. */
#define EXIT_IS_TAIL_CALL (UINT64_C(1) << FRAME_SHIFT)

enum {
    /* A scope is a compiled function's number, shifted by this, plus a depth of inlining in it. */
    SCOPE_SHIFT = 8,
    SCOPE_DEPTH_LIMIT = 1 << (SCOPE_SHIFT - 1),
};

enum site_flag {
    SITE_INLINED = 1 << 0,  /* the debug information says so */
    SITE_HANDLER = 1 << 1,  /* the kernel calls it, maybe on another stack */
    SITE_LEFT_OUT = 1 << 2, /* by the user's filters, or switched off */
};

/* The atomics are relaxed: each is a hint that is safe to use alone, and 0 while unknown. */
struct call_site {
    _Alignas(CACHE_LINE_BYTES) uint32_t key; /* its function's */
    uint32_t entry_to_exit;        /* xored into an entry's body, it gives that of the exit */
    _Atomic uint64_t usual_call;   /* the quick fold's memory of a call that was in order */
    _Atomic uint32_t scope;        /* where the hook is called */
    _Atomic uint32_t caller_scope; /* where the function is called, or inlined */
    _Atomic uint32_t frame_bytes;  /* at least this much lies between it and its caller's frame */
    _Atomic uint32_t flags;
    const void *function_return; /* the same for functions that are inlined into one another */
    _Atomic bool is_placed;      /* by the worker, which releases the hints with it */
    /* See load.h. */
    _Atomic bool is_being_opened; /* of a function */
    _Atomic bool is_called_by_opened;
    _Atomic uint32_t calls;
    _Atomic uint64_t ticks;
    _Atomic uint32_t samples;
    _Atomic uint32_t top_bytes; /* so many more, where frame_bytes end at the return address */
};

#define SITE_HINT(site, member) atomic_load_explicit(&(site)->member, memory_order_relaxed)

static inline uint32_t site_frame_bytes(const struct call_site *site)
{
    return SITE_HINT(site, frame_bytes) + SITE_HINT(site, top_bytes);
}

#define SITE_SHAPE ((struct chunk_shape){SITE_LIMIT / CHUNK_LIMIT, sizeof(struct call_site)})

static inline struct call_site *call_site_at(const struct chunks *sites, uint32_t number)
{
    return chunks_item(sites, SITE_SHAPE, number);
}

struct function_source {
    const struct chunks *sites;
    /* Looks up the sites that are new. It reads files and calls malloc. */
    void (*resolve)(void);
    /* NULL for a function that is left out. It resolves first if it must. */
    struct name *(*name)(uint32_t function);
    /*
     * Leaves a function out for good if `marker`, which began directly in it, is its own
     * IPROF_FUNCTION(). Returns true where it is too late for that: the marker is then left out.
     */
    bool (*give_way)(uint32_t function, const struct name *marker);
    /* Held by all three. It is taken after any channel's. */
    struct os_lock *lock;
    struct switching *switching; /* NULL where all functions stay as they are */
};

/* NULL without instrumented code. Stored with release order, for the acquire below. */
extern
    __attribute__((visibility("hidden"))) _Atomic(const struct function_source *) function_source;

/* What a hook adds to the time between two events, which goes to (iprof). Relaxed. */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t function_edge_ticks;

static inline const struct function_source *functions_source(void)
{
    return atomic_load_explicit(&function_source, memory_order_acquire);
}

static inline const struct switching *functions_switching(void)
{
    return functions_source() ? functions_source()->switching : NULL;
}

/* Has the source look up its new sites, if there is one. */
void functions_resolve(void);

/* The low 32 bits of stack pointers are enough to order frames. `which` is a site or a tag. */
static inline uint64_t function_event(enum event_kind kind, const void *stack, uint32_t which)
{
    return ((uint64_t)(uintptr_t)stack << FRAME_SHIFT) + event_body(kind, which);
}

/* It has only to differ from those of the functions around it, and only after a jump. */
static inline uint32_t function_exit_tag(const void *function)
{
    return (uint32_t)(uintptr_t)function >> KIND_BITS;
}

/* An entry's site, or an exit's tag. */
static inline uint32_t event_function(uint64_t body)
{
    return (uint32_t)body >> KIND_BITS;
}

static inline uint32_t event_frame(uint64_t body)
{
    return (uint32_t)(body >> FRAME_SHIFT) & -(uint32_t)FRAME_ALIGNMENT;
}

/* A path's key for a function is odd, which no name's address is, and no begin can be taken for. */
static inline uint64_t function_key(uint32_t function)
{
    return (uint64_t)function << KIND_BITS | 1;
}

static inline bool key_is_function(uint64_t key)
{
    return key & 1;
}

static inline uint32_t key_function(uint64_t key)
{
    return (uint32_t)(key >> KIND_BITS);
}

static inline uint32_t site_function(const struct call_site *site)
{
    return key_function(site->key);
}

#endif
