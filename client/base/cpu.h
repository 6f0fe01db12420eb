/* All that the client knows of processors. The operating system is in client/os. */
#ifndef CLIENT_BASE_CPU_H
#define CLIENT_BASE_CPU_H

#include "client/os/sanitizer.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { CACHE_LINE_BYTES = 64 };

/* Built for size, and kept out of its callers. */
#define COLD __attribute__((cold, noinline))
/* Also for a function that only prefetches, a call of which gcc would drop. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#if defined(__x86_64__)

#include <cpuid.h>

enum { CPU_COUNTER_COUNTS_CYCLES = 1, CPU_DWARF_STACK_POINTER = 7, CPU_CODE_ALIGNMENT = 1 };

static inline uint64_t cpu_counter(void)
{
    return __builtin_ia32_rdtsc();
}

/* Whether the counter keeps one rate through every power state. */
static inline bool cpu_counter_is_steady(void)
{
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid(0x80000007, &a, &b, &c, &d) && (d & 1U << 8);
}

#elif defined(__aarch64__)

enum { CPU_COUNTER_COUNTS_CYCLES = 0, CPU_DWARF_STACK_POINTER = 31, CPU_CODE_ALIGNMENT = 4 };

static inline uint64_t cpu_counter(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline bool cpu_counter_is_steady(void)
{
    return true;
}

#else

enum {
    CPU_COUNTER_COUNTS_CYCLES = 0,
    CPU_DWARF_STACK_POINTER = UINT16_MAX,
    CPU_CODE_ALIGNMENT = 1
};

static inline uint64_t cpu_counter(void)
{
    return 0;
}

static inline bool cpu_counter_is_steady(void)
{
    return false;
}

#endif

/* A thread's rounding, traps and flags. */
struct cpu_floating_point {
    uint64_t control, status;
};

static inline void cpu_set_floating_point(struct cpu_floating_point state)
{
#if defined(__x86_64__)
    uint32_t both = (uint32_t)state.control;
    __asm__ volatile("ldmxcsr %0" : : "m"(both) : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1"
                     :
                     : "r"(state.control), "r"(state.status)
                     : "memory");
#else
    (void)state;
#endif
}

/* Returns the program's state, in which our arithmetic could trap, or raise a flag that it reads.
 */
static inline struct cpu_floating_point cpu_reset_floating_point(void)
{
    struct cpu_floating_point state = {0}, plain = {0};
#if defined(__x86_64__)
    state.control = __builtin_ia32_stmxcsr();
    plain.control = 0x1f80; /* every trap masked */
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(state.control), "=r"(state.status));
#endif
    cpu_set_floating_point(plain);
    return state;
}

/* Adds and returns the old value, in a step that no signal can split. For one writer only. */
ALWAYS_INLINE uint64_t cpu_claim(_Atomic uint64_t *counter, uint64_t step)
{
#if defined(__x86_64__)
    uint64_t value = step;
    __asm__ volatile("xaddq %0, %1" : "+r"(value), "+m"(*counter) : : "memory", "cc");
#else
    uint64_t value = atomic_fetch_add_explicit(counter, step, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
#endif
    return value;
}

/* Replaces `*expected`, or else reads what is there into it. As for cpu_claim. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
ALWAYS_INLINE bool cpu_replace(_Atomic uint64_t *word, uint64_t *expected, uint64_t value)
{
#if defined(__x86_64__)
    bool is_done;
    __asm__ volatile("cmpxchgq %3, %1"
                     : "=@ccz"(is_done), "+m"(*word), "+a"(*expected)
                     : "r"(value)
                     : "memory");
    return is_done;
#else
    return atomic_compare_exchange_weak_explicit(word, expected, value, memory_order_relaxed,
                                                 memory_order_relaxed);
#endif
}

/*
 * The program's next loads wait until the address of an edge's store is known. With these two that
 * takes no step but the store itself, where compilers take two.
 */
ALWAYS_INLINE uint64_t cpu_low_half(uint64_t word)
{
#if defined(__x86_64__)
    uint64_t low;
    __asm__("movl %k1, %k0" : "=&r"(low) : "r"(word));
    return low;
#else
    return (uint32_t)word;
#endif
}

/* The first is relaxed, and the second has release order. */
ALWAYS_INLINE void cpu_store_pair(void *base, uint64_t offset, uint64_t first, uint64_t second)
{
#if defined(__x86_64__) && !LIBRARY_IS_INSTRUMENTED
    __asm__ volatile("movq %2, (%0,%1)\n\tmovq %3, 8(%0,%1)"
                     :
                     : "r"(base), "r"(offset), "r"(first), "r"(second)
                     : "memory");
#else
    _Atomic uint64_t *words = (void *)((char *)base + offset);
    atomic_store_explicit(&words[0], first, memory_order_relaxed);
    atomic_store_explicit(&words[1], second, memory_order_release);
#endif
}

/* A return address as it lies in a frame, without the signature that aarch64 may have put in it. */
static inline const void *cpu_plain_return(const void *saved)
{
#if defined(__aarch64__)
    register const void *link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link)); /* xpaclri, which older processors pass over */
    return link;
#else
    return saved;
#endif
}

/* Whether `code` is the stub that a signal handler returns to. It reads no more than matches. */
static inline bool cpu_returns_from_signal(const unsigned char *code)
{
#if defined(__x86_64__)
    static const unsigned char stub[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
#else
    static const unsigned char stub[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};
#endif
    unsigned matched = 0;
    while (matched < sizeof stub && code[matched] == stub[matched]) {
        matched++;
    }
    return matched == sizeof stub;
}

/*
 * A ring's lines have left the cache by its next lap, and a processor looks ahead only within a
 * page. This fetches the line 2 KiB on, which may be past the end of the ring.
 */
ALWAYS_INLINE void cpu_expect_write_ahead(const void *address)
{
    const char *ahead = (const char *)((uintptr_t)address + 2048); /* NOLINT(*-int-to-ptr) */
#if defined(__x86_64__)
    __asm__("prefetchw %0" : : "m"(*ahead));
#else
    __builtin_prefetch(ahead, 1);
#endif
}

/* In a loop that waits for another core. It leaves that core's memory alone for a microsecond. */
static inline void cpu_wait_a_moment(void)
{
    for (int i = 0; i < 32; i++) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
}

/* Takes `count` cycles on current processors: each addition waits for the one before. */
static inline void cpu_spend_cycles(uint64_t count)
{
    uint64_t sum = 1;
#pragma GCC unroll 8
    for (uint64_t i = 0; i < count; i++) {
        sum += sum;
        __asm__ volatile("" : "+r"(sum));
    }
}

#endif
