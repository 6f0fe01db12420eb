/*
 * Times zones beside two raw clock reads. It is also built as C++, against Tracy and against
 * bare_profiler.h.
 *
 *     zone_cost paced|flat FRAMES THREADS [dynamic|nested]
 *
 * A frame is a burst of 5,000 pairs of clock reads (unless flat), a burst of 5,000 zones and a
 * mark.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(TRACY_ENABLE) && defined(__cplusplus)
#include <tracy/Tracy.hpp>
#define IN_ZONE(name, work)                                                                        \
    ZoneScopedN(name);                                                                             \
    work
#define END_FRAME() FrameMark
#elif defined(TRACY_ENABLE)
#include <tracy/TracyC.h>
#define IN_ZONE(name, work)                                                                        \
    TracyCZoneN(zone, name, 1);                                                                    \
    work;                                                                                          \
    TracyCZoneEnd(zone)
#define END_FRAME() TracyCFrameMark
#elif defined(BARE_PROFILER)
#include "tests/bench/programs/bare_profiler.h"
__attribute__((noinline)) static void bare_edge(const char *name)
{
    bare_put(cpu_counter(), name);
}
#define IN_ZONE(name, work)                                                                        \
    bare_edge(name);                                                                               \
    work;                                                                                          \
    bare_edge(NULL)
#define END_FRAME() (void)0
#else
#include <iprof/iprof.h>
#define IN_ZONE(name, work)                                                                        \
    IPROF_ZONE(name);                                                                              \
    work
#define END_FRAME() iprof_frame()
#endif

#include "tests/bench/programs/floor.h"
#include "tests/support/resident.h"

enum { BURST = 5000, MOST_FRAMES = 4096, FLAT_FLOOR_BURSTS = 400 };

static bool paced, dynamic, nested;
static long frames;

/* Four zones, none of which follows itself: the fold has no short cut for these. */
static inline void run_nested(void)
{
    IN_ZONE("outer", {
        IN_ZONE("inner", {
            { IN_ZONE("first", __asm__ volatile("")); }
            {
        IN_ZONE("second", __asm__ volatile("")); }
});
});
}

__attribute__((noinline)) static double time_zones(void)
{
    double start_ns = now_ns(CLOCK_MONOTONIC);
    if (nested) {
        for (int i = 0; i < BURST / 4; i++) {
            run_nested();
        }
    } else {
        for (int i = 0; i < BURST; i++) {
            IN_ZONE("work", __asm__ volatile(""));
        }
    }
    return (now_ns(CLOCK_MONOTONIC) - start_ns) / BURST;
}

__attribute__((noinline)) static double time_dynamic_zones(void)
{
    static const char *const names[] = {"Eating apple 1", "Eating apple 2", "Eating apple 3"};
    double start_ns = now_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < BURST; i++) {
        const char *name = names[i % 3];
#ifdef IPROF_ZONE_DYNAMIC
        IPROF_ZONE_DYNAMIC(name);
#endif
        __asm__ volatile("" : : "r"(name));
    }
    return (now_ns(CLOCK_MONOTONIC) - start_ns) / BURST;
}

static void sleep_a_frame(void)
{
    struct timespec pause = {0, 16000000};
    nanosleep(&pause, NULL);
}

struct result {
    bool marks;
    double floor_ns, zone_ns, dynamic_ns;
    double own_cpu_ns; /* this thread's, for all but its zones and marks */
};

static void run_paced(struct result *result)
{
    static double floors[MOST_FRAMES], zones[MOST_FRAMES], dynamics[MOST_FRAMES];
    double start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    double profiled_ns = 0;
    for (long i = 0; i < frames; i++) {
        floors[i] = time_floor(BURST);
        zones[i] = time_zones();
        dynamics[i] = dynamic ? time_dynamic_zones() : 0;
        double mark_start_ns = now_ns(CLOCK_MONOTONIC);
        END_FRAME();
        profiled_ns += zones[i] * BURST + now_ns(CLOCK_MONOTONIC) - mark_start_ns;
        sleep_a_frame();
    }
    result->own_cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns - profiled_ns;
    result->floor_ns = median(floors, (size_t)frames);
    result->zone_ns = median(zones, (size_t)frames);
    result->dynamic_ns = median(dynamics, (size_t)frames);
}

/* The mean, so that every stall and every fold on this thread is in it. */
static void run_flat(struct result *result)
{
    double start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    double floors[FLAT_FLOOR_BURSTS];
    for (int i = 0; i < FLAT_FLOOR_BURSTS; i++) {
        floors[i] = time_floor(BURST);
    }
    result->floor_ns = median(floors, FLAT_FLOOR_BURSTS);
    result->own_cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    start_ns = now_ns(CLOCK_MONOTONIC);
    for (long i = 0; i < frames; i++) {
        time_zones();
        if (result->marks) {
            END_FRAME();
        }
    }
    result->zone_ns = (now_ns(CLOCK_MONOTONIC) - start_ns) / (double)(frames * BURST);
}

static void *run(void *result)
{
#ifdef BARE_PROFILER
    bare_ring = &bare_rings[!((struct result *)result)->marks];
#endif
    (paced ? run_paced : run_flat)((struct result *)result);
    return NULL;
}

int main(int count, char **words)
{
    if (count < 4) {
        return 2;
    }
    paced = strcmp(words[1], "paced") == 0;
    frames = strtol(words[2], NULL, 10);
    bool two_threads = strcmp(words[3], "2") == 0;
    dynamic = count > 4 && strcmp(words[4], "dynamic") == 0;
    nested = count > 4 && !dynamic;
    if (frames <= 0 || (paced && frames > MOST_FRAMES)) {
        return 2;
    }
    /* Until the collector is attached and the buffers have their size. */
    for (int i = 0; i < 40; i++) {
        time_zones();
        END_FRAME();
        sleep_a_frame();
    }
    puts("warm");
    fflush(stdout);

    struct result first = {true, 0, 0, 0, 0};
    struct result second = {false, 0, 0, 0, 0};
    double start_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    pthread_t other;
    if (two_threads && pthread_create(&other, NULL, run, &second) != 0) {
        return 1;
    }
    run(&first);
    if (two_threads) {
        pthread_join(other, NULL);
    }
    double cpu_ns =
        now_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns - first.own_cpu_ns - second.own_cpu_ns;
    printf("{\"floor_ns\": %f, \"zone_ns\": %f, \"dynamic_ns\": %f, \"cpu_ns\": %f, "
           "\"zones\": %ld, \"peak_kib\": %ld}\n",
           first.floor_ns, first.zone_ns > second.zone_ns ? first.zone_ns : second.zone_ns,
           first.dynamic_ns, cpu_ns, frames * BURST * (two_threads ? 2 : 1), peak_resident_kib());
    return fflush(stdout);
}
