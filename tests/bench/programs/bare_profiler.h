/*
 * The least that any profiler of this shape does, to tell the machine's limits from iprof's. An
 * edge is a call that reads the clock and stores 16 bytes, and one more thread adds up the stamps.
 * It checks for no room, builds no tree and sends nothing.
 */
#ifndef TESTS_BENCH_PROGRAMS_BARE_PROFILER_H
#define TESTS_BENCH_PROGRAMS_BARE_PROFILER_H

#include "client/fold/ring.h"

#include <pthread.h>
#include <time.h>

enum { BARE_THREADS = 2 };

/* `head` is released by the writer and acquired by the reader. */
static struct bare_ring {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t head;
    alignas(CACHE_LINE_BYTES) uint64_t tail;
    struct event events[MAX_RING_EVENTS];
} bare_rings[BARE_THREADS];
static _Thread_local struct bare_ring *bare_ring = bare_rings;
static volatile uint64_t bare_sum;

static inline void bare_put(uint64_t stamp, const void *name)
{
    struct bare_ring *ring = bare_ring;
    uint64_t index = atomic_load_explicit(&ring->head, memory_order_relaxed);
    struct event *event = &ring->events[index % MAX_RING_EVENTS];
    cpu_expect_write_ahead(event);
    atomic_store_explicit(&event->stamp, stamp, memory_order_relaxed);
    atomic_store_explicit(&event->body, (uintptr_t)name, memory_order_relaxed);
    atomic_store_explicit(&ring->head, index + 1, memory_order_release);
}

/* Returns how many events there were. */
static uint64_t bare_add_up(struct bare_ring *ring)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    uint64_t count = head - ring->tail;
    uint64_t sum = 0;
    for (uint64_t index = ring->tail; index < head; index++) {
        const struct event *event = &ring->events[index % MAX_RING_EVENTS];
        __builtin_prefetch(&ring->events[(index + 128) % MAX_RING_EVENTS]);
        sum += atomic_load_explicit(&event->stamp, memory_order_relaxed);
    }
    bare_sum = sum;
    ring->tail = head;
    return count;
}

/* It wakes as often as iprof's worker: 25 times a second, or when a ring is half full. */
static void *bare_read(void *unused)
{
    for (;;) {
        uint64_t count = bare_add_up(&bare_rings[0]) + bare_add_up(&bare_rings[1]);
        nanosleep(&(struct timespec){0, count > MAX_RING_EVENTS / 4 ? 1400000 : 40000000}, NULL);
    }
    return unused;
}

__attribute__((constructor)) static void bare_start(void)
{
    for (int i = 0; i < BARE_THREADS * MAX_RING_EVENTS; i++) {
        atomic_init(&bare_rings[i / MAX_RING_EVENTS].events[i % MAX_RING_EVENTS].body, 1);
    }
    pthread_t reader;
    pthread_create(&reader, NULL, bare_read, NULL);
}

#endif
