/*
 * C++'s new and delete, by their mangled names. Those of the C++ library call malloc and free, and
 * are only passed on. Those of an allocator such as tcmalloc do not, so they are counted here.
 *
 * Where the C++ library is static, or comes later with a plug-in, these hide it and there is no
 * next one to call. Each then has a stand-in, which does what the standard says.
 */
#include "client/alloc/counting.h"
#include "client/os/addon/linking.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */

#define PLAIN (size_t size), (size)
#define NOTHROW (size_t size, const void *tag), (size, tag)
#define ALIGNED (size_t size, size_t alignment), (size, alignment)
#define ALIGNED_NOTHROW (size_t size, size_t alignment, const void *tag), (size, alignment, tag)

/* The name, the stand-in, the parameters and the arguments. */
#define NEWS(X)                                                                                    \
    X(_Znwm, allocate(size, 0, true), PLAIN)                                                       \
    X(_Znam, _Znwm(size), PLAIN)                                                                   \
    X(_ZnwmRKSt9nothrow_t, _Znwm == own__Znwm ? allocate(size, 0, false) : _Znwm(size), NOTHROW)   \
    X(_ZnamRKSt9nothrow_t, _Znam == own__Znam ? _ZnwmRKSt9nothrow_t(size, tag) : _Znam(size),      \
      NOTHROW)                                                                                     \
    X(_ZnwmSt11align_val_t, allocate(size, alignment, true), ALIGNED)                              \
    X(_ZnamSt11align_val_t, _ZnwmSt11align_val_t(size, alignment), ALIGNED)                        \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t,                                                          \
      _ZnwmSt11align_val_t == own__ZnwmSt11align_val_t ? allocate(size, alignment, false)          \
                                                       : _ZnwmSt11align_val_t(size, alignment),    \
      ALIGNED_NOTHROW)                                                                             \
    X(_ZnamSt11align_val_tRKSt9nothrow_t,                                                          \
      _ZnamSt11align_val_t == own__ZnamSt11align_val_t                                             \
          ? _ZnwmSt11align_val_tRKSt9nothrow_t(size, alignment, tag)                               \
          : _ZnamSt11align_val_t(size, alignment),                                                 \
      ALIGNED_NOTHROW)

/* After the block come a size, an alignment or a tag, which are all passed as words. */
#define ONE (void *block), (block)
#define TWO (void *block, size_t second), (block, second)
#define THREE (void *block, size_t second, size_t third), (block, second, third)

#define DELETES(X)                                                                                 \
    X(_ZdlPv, free(block), ONE)                                                                    \
    X(_ZdaPv, _ZdlPv(block), ONE)                                                                  \
    X(_ZdlPvm, _ZdlPv(block), TWO)                                                                 \
    X(_ZdaPvm, _ZdaPv(block), TWO)                                                                 \
    X(_ZdlPvRKSt9nothrow_t, _ZdlPv(block), TWO)                                                    \
    X(_ZdaPvRKSt9nothrow_t, _ZdaPv(block), TWO)                                                    \
    X(_ZdlPvSt11align_val_t, free(block), TWO)                                                     \
    X(_ZdaPvSt11align_val_t, _ZdlPvSt11align_val_t(block, second), TWO)                            \
    X(_ZdlPvmSt11align_val_t, _ZdlPvSt11align_val_t(block, third), THREE)                          \
    X(_ZdaPvmSt11align_val_t, _ZdaPvSt11align_val_t(block, third), THREE)                          \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, _ZdlPvSt11align_val_t(block, second), THREE)            \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t, _ZdaPvSt11align_val_t(block, second), THREE)

/* These split the last argument of a row into its two parts. */
#define DECLARE_NEW(name, stand_in, ...) DECLARE(void *, name, __VA_ARGS__)
#define DECLARE_DELETE(name, stand_in, ...) DECLARE(void, name, __VA_ARGS__)
#define DEFINE_NEW(name, stand_in, ...) NEW(name, stand_in, __VA_ARGS__)
#define DEFINE_DELETE(name, stand_in, ...) DELETE(name, stand_in, __VA_ARGS__)

/* The program may define any of them itself. `own_` is then still ours. */
#define DECLARE(type, name, parameters, arguments)                                                 \
    static type own_##name parameters;                                                             \
    OS_WRAPPER __attribute__((alias("own_" #name))) type name parameters;
NEWS(DECLARE_NEW)
DELETES(DECLARE_DELETE)

#define AS_INDEX(name, ...) CALL_##name,
#define AS_NAME(name, ...) #name,
enum call { NEWS(AS_INDEX) DELETES(AS_INDEX) CALLS };
static const char *const names[CALLS] = {NEWS(AS_NAME) DELETES(AS_NAME)};

static struct next {
    void *function;
    bool is_counted;
} nexts[CALLS];
static bool has_searched;

/* At load or at the first call, so before any thread, and under no lock of the program's. */
__attribute__((constructor(102), noinline)) static void search(void)
{
    if (has_searched) {
        return;
    }
    counting_prepare();
    /* What a failed search allocates is not the program's. */
    struct counting resumed = counting_suspend();
    void *allocator;
    memcpy(&allocator, &counting.next.malloc, sizeof allocator);
    for (enum call call = 0; call < CALLS; call++) {
        void *function = os_next_function(names[call]);
        nexts[call] = (struct next){function, function && os_is_same_library(function, allocator)};
    }
    counting = resumed;
    has_searched = true;
}

ALWAYS_INLINE struct next next_of(enum call call)
{
    if (UNLIKELY(!has_searched)) {
        search();
    }
    return nexts[call];
}

typedef void procedure(void);
OS_IF_LINKED procedure *_ZSt15get_new_handlerv(void);
OS_IF_LINKED void *__cxa_allocate_exception(size_t size);
OS_IF_LINKED void __cxa_throw(void *exception, const void *type, void (*destroy)(void *));
OS_IF_LINKED extern const void *const _ZTVSt9bad_alloc[], *const _ZTISt9bad_alloc[];

static procedure *of_plugins_library(const char *name)
{
    procedure *function;
    *(void **)&function = os_library_function("libstdc++.so.6", name);
    if (!function) {
        *(void **)&function = os_library_function("libc++.so.1", name);
    }
    return function;
}

static void throw_bad_alloc(void)
{
    if (__cxa_allocate_exception && __cxa_throw && _ZTVSt9bad_alloc && _ZTISt9bad_alloc) {
        /* It is only a pointer to its virtual functions, which follow two words of the table. */
        const void **exception = __cxa_allocate_exception(sizeof *exception);
        *exception = &_ZTVSt9bad_alloc[2];
        __cxa_throw(exception, _ZTISt9bad_alloc, NULL);
    }
    procedure *thrower = of_plugins_library("_ZSt17__throw_bad_allocv");
    (thrower ? thrower : abort)();
}

static procedure *new_handler(void)
{
    typedef procedure *getter(void);
    getter *get = _ZSt15get_new_handlerv ? _ZSt15get_new_handlerv
                                         : (getter *)of_plugins_library("_ZSt15get_new_handlerv");
    return get ? get() : NULL;
}

/* A handler may throw, which C cannot catch, so the nothrow forms call none. */
static void *allocate(size_t size, size_t alignment, bool may_throw)
{
    size += size == 0;
    for (;;) {
        void *block = alignment ? os_allocate_aligned(alignment, size) : malloc(size);
        if (block || !may_throw) {
            return block;
        }
        procedure *handler = new_handler();
        (handler ? handler : throw_bad_alloc)();
    }
}

#define NEW(name, stand_in, parameters, arguments)                                                 \
    static void *own_##name parameters                                                             \
    {                                                                                              \
        struct next next = next_of(CALL_##name);                                                   \
        void *(*real)parameters;                                                                   \
        *(void **)&real = next.function;                                                           \
        if (!next.is_counted) {                                                                    \
            return real ? real arguments : (stand_in);                                             \
        }                                                                                          \
        counting_begin_outer();                                                                    \
        return counting_add_outer(real arguments, size);                                           \
    }

#define DELETE(name, stand_in, parameters, arguments)                                              \
    static void own_##name parameters                                                              \
    {                                                                                              \
        struct next next = next_of(CALL_##name);                                                   \
        void(*real) parameters;                                                                    \
        *(void **)&real = next.function;                                                           \
        if (next.is_counted) {                                                                     \
            counting_put(block, BLOCK_FREED);                                                      \
        }                                                                                          \
        real ? real arguments : (stand_in);                                                        \
    }

NEWS(DEFINE_NEW)
DELETES(DEFINE_DELETE)

/* NOLINTEND(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */
