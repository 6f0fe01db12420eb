/*
 * What the fold knows of instrumented functions, all of which libiprof-auto tells it.
 *
 * A site is one call of the entry hook for one return address, and a function is a site too. Both
 * are numbered as they are first seen. An entry holds its site, an exit the low bits of the
 * function's address, and both the stack pointer.
 */
#ifndef CLIENT_FOLD_FUNCTIONS_H
#define CLIENT_FOLD_FUNCTIONS_H

#include "client/fold/fold.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SITE_BITS = 19,
    SITE_LIMIT = 1 << SITE_BITS,
    NO_SITE = 0,
    FIRST_SITE = 1,
    TAG_OF_A_ZONE = 0, /* such an exit says only where the stack is, as a manual zone begins */
    FRAME_SHIFT = 32,
    FRAME_ALIGNMENT = 8,
};

/* The exit hook was jumped to, so its stack pointer is already the caller's. */
#define EXIT_IS_TAIL_CALL (UINT64_C(1) << FRAME_SHIFT)

struct function_source {
    /* Looks up the sites that are new. It reads files and calls malloc. */
    void (*resolve)(void);
    /* NULL for a function that is left out. It resolves first if it must. */
    struct name *(*name)(uint32_t function);
    /* The fold's steps for functions, which programs without any need not carry. */
    void (*enter)(struct fold *fold, uint64_t body);
    void (*exit)(struct fold *fold, uint64_t body);
    void (*fold_quickly)(struct fold *fold, struct event *event, size_t count, uint64_t latest);
    /* Held by both. It is taken after any channel's. */
    pthread_mutex_t *lock;
};

/* NULL until a hook has run. Stored with release order, for the acquire below. */
extern
    __attribute__((visibility("hidden"))) _Atomic(const struct function_source *) function_source;

static inline const struct function_source *functions_source(void)
{
    return atomic_load_explicit(&function_source, memory_order_acquire);
}

static inline void functions_resolve(void)
{
    if (functions_source()) {
        functions_source()->resolve();
    }
}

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

#endif
