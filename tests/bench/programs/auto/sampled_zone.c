/* Prints the ns of a manual zone, and of two exact clock reads, a line for each round. */
#include "client/base/cpu.h"

#include <iprof/iprof.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 15, TURNS = 4000000 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_zones(void)
{
    double start_ns = now_ns();
    for (int i = 0; i < TURNS; i++) {
        IPROF_ZONE("empty");
    }
    return (now_ns() - start_ns) / TURNS;
}

static double time_clock_reads(void)
{
    double start_ns = now_ns();
    for (int i = 0; i < TURNS; i++) {
        uint64_t first = cpu_counter(), second = cpu_counter();
        __asm__ volatile("" : : "r"(first), "r"(second));
    }
    return (now_ns() - start_ns) / TURNS;
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        double zone_ns = time_zones();
        printf("%f %f\n", zone_ns, time_clock_reads());
    }
    return 0;
}
