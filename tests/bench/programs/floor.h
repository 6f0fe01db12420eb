/* The floor that a zone's cost is a ratio to: two raw reads of the processor's counter. */
#ifndef TESTS_BENCH_PROGRAMS_FLOOR_H
#define TESTS_BENCH_PROGRAMS_FLOOR_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline double now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void read_counter(void)
{
#if defined(__aarch64__)
    __asm__ volatile("mrs x9, cntvct_el0" : : : "x9");
#else
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
#endif
}

static inline double time_floor(int pairs)
{
    double start_ns = now_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < pairs; i++) {
        read_counter();
        read_counter();
    }
    return (now_ns(CLOCK_MONOTONIC) - start_ns) / pairs;
}

static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

#endif
