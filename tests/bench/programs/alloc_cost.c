/*
 * alloc_cost pairs COUNT: prints the ns that a malloc and a free take, in sizes that vary.
 * alloc_cost keep COUNT: keeps that many blocks, frees them, and prints the resident KiB after
 * each.
 */
#include "tests/support/resident.h"

#include <iprof/iprof.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAIRS_IN_A_FRAME = 100000 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void time_pairs(long count)
{
    double start_ns = now_ns();
    for (long done = 0; done < count; done += PAIRS_IN_A_FRAME) {
        IPROF_BEGIN("pairs");
        for (size_t i = 0; i < PAIRS_IN_A_FRAME; i++) {
            void *volatile block = malloc(16 + i % 8 * 24);
            free(block);
        }
        IPROF_END();
        iprof_frame();
    }
    printf("%f\n", (now_ns() - start_ns) / (double)count);
}

static long resident_after_frame_kib(void)
{
    iprof_frame();
    iprof_flush();
    iprof_flush();
    return status_number("VmRSS:");
}

/* Of a pool whose addresses are only numbers, so that all the memory is the client's. */
static void keep_blocks(long count)
{
    long before_kib = resident_after_frame_kib();
    IPROF_BEGIN("keep");
    for (uintptr_t i = 1; i <= (uintptr_t)count; i++) {
        iprof_alloc((void *)(i * 16), 1); /* NOLINT(performance-no-int-to-ptr) */
    }
    IPROF_END();
    long kept_kib = resident_after_frame_kib();
    for (uintptr_t i = 1; i <= (uintptr_t)count; i++) {
        iprof_free((void *)(i * 16)); /* NOLINT(performance-no-int-to-ptr) */
    }
    printf("%ld %ld\n", kept_kib - before_kib, resident_after_frame_kib() - before_kib);
}

int main(int count, char **words)
{
    if (count != 3) {
        return 2;
    }
    (strcmp(words[1], "keep") == 0 ? keep_blocks : time_pairs)(strtol(words[2], NULL, 10));
    return 0;
}
