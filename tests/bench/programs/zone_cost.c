/*
 * Times empty zones beside two raw clock reads. It is also built as C++, and against Tracy.
 *
 *     zone_cost paced|flat mixed|one|dynamic FRAMES THREADS
 *
 * A frame is a burst of 5,000 zones and a mark. A paced one is followed by 16 ms of sleep. Mixed
 * zones are eight, in a random order and nested up to three deep. What it costs to run them in that
 * order is taken out: the same code is timed with a clock read in the place of each edge.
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
#else
#include <iprof/iprof.h>
#define IN_ZONE(name, work)                                                                        \
    IPROF_ZONE(name);                                                                              \
    work
#define END_FRAME() iprof_frame()
#endif

#define BETWEEN_READS(name, work)                                                                  \
    read_counter();                                                                                \
    work;                                                                                          \
    read_counter()

#include "tests/bench/programs/floor.h"
#include "tests/support/resident.h"

enum { BURST = 5000, MOST_FRAMES = 4096, FLOOR_BURSTS = 400, WARM_FRAMES = 20 };
/* More orders than a branch predictor can learn. */
enum { ZONES = 8, DEEPEST = 3, SCRIPTS = 64, END = ZONES };

typedef const uint8_t *step(const uint8_t *script);

/* For each call its zone, the calls inside it, and END. One more END follows the last. */
static uint8_t scripts[SCRIPTS][2 * BURST + 1];
static bool paced, mixed, dynamic;
static long frames;

/* A zone does not call itself, as the fold takes that for recursion and has less to do. */
static void write_scripts(void)
{
    uint64_t random = 1;
    for (int i = 0; i < SCRIPTS; i++) {
        uint8_t open[DEEPEST + 1] = {END};
        uint8_t *next = scripts[i];
        for (int begun = 0, depth = 0; begun < BURST || depth > 0;) {
            random = random * UINT64_C(6364136223846793005) + 1;
            uint8_t zone = (uint8_t)(random >> 40) % ZONES;
            if (begun == BURST || depth == DEEPEST || (depth > 0 && random >> 63)) {
                *next++ = END;
                depth--;
            } else if (zone != open[depth]) {
                *next++ = open[++depth] = zone;
                begun++;
            }
        }
        *next = END;
    }
}

static inline const uint8_t *run_calls(step *const *steps, const uint8_t *script)
{
    while (*script != END) {
        script = steps[*script](script + 1);
    }
    return script + 1;
}

#define STEP(set, wrap, name)                                                                      \
    static const uint8_t *set##_##name(const uint8_t *script)                                      \
    {                                                                                              \
        wrap(#name, script = run_calls(set, script); __asm__ volatile("# " #name));                \
        return script;                                                                             \
    }
#define LISTED(set, wrap, name) set##_##name,
/* clang-format off */
#define EACH_ZONE(apply, set, wrap) \
    apply(set, wrap, input) apply(set, wrap, think) apply(set, wrap, move) apply(set, wrap, collide) \
    apply(set, wrap, animate) apply(set, wrap, cull) apply(set, wrap, draw) apply(set, wrap, mix)

extern step *const zones[ZONES], *const reads[ZONES];
EACH_ZONE(STEP, zones, IN_ZONE)
EACH_ZONE(STEP, reads, BETWEEN_READS)
step *const zones[ZONES] = {EACH_ZONE(LISTED, zones, )};
step *const reads[ZONES] = {EACH_ZONE(LISTED, reads, )};
/* clang-format on */

static double time_script(step *const *steps, long frame)
{
    double start_ns = now_ns(CLOCK_MONOTONIC);
    run_calls(steps, scripts[frame % SCRIPTS]);
    return (now_ns(CLOCK_MONOTONIC) - start_ns) / BURST;
}

__attribute__((noinline)) static double time_zones(long frame)
{
    static const char *const names[] = {"Eating apple 1", "Eating apple 2", "Eating apple 3"};
    if (mixed) {
        return time_script(zones, frame);
    }
    double start_ns = now_ns(CLOCK_MONOTONIC);
    for (int i = 0; !dynamic && i < BURST; i++) {
        IN_ZONE("work", __asm__ volatile(""));
    }
    for (int i = 0; dynamic && i < BURST; i++) {
        const char *name = names[i % 3];
#ifdef IPROF_ZONE_DYNAMIC
        IPROF_ZONE_DYNAMIC(name);
#endif
        __asm__ volatile("" : : "r"(name));
    }
    return (now_ns(CLOCK_MONOTONIC) - start_ns) / BURST;
}

/* What the order of the zones costs, beyond the clock reads. */
static double time_order(long frame, double floor_ns)
{
    return mixed ? time_script(reads, frame + SCRIPTS / 2) - floor_ns : 0;
}

static void sleep_a_frame(void)
{
    struct timespec pause = {0, 16000000};
    nanosleep(&pause, NULL);
}

struct result {
    bool marks;
    double floor_ns, order_ns, zone_ns;
    double own_cpu_ns; /* this thread's, for all but its zones and marks */
};

static void run_paced(struct result *result)
{
    static double floors[MOST_FRAMES], orders[MOST_FRAMES], costs[MOST_FRAMES];
    double start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    double profiled_ns = 0;
    for (long i = 0; i < frames; i++) {
        floors[i] = time_floor(BURST);
        orders[i] = time_order(i, floors[i]);
        costs[i] = time_zones(i) - orders[i];
        double mark_start_ns = now_ns(CLOCK_MONOTONIC);
        END_FRAME();
        profiled_ns += costs[i] * BURST + now_ns(CLOCK_MONOTONIC) - mark_start_ns;
        sleep_a_frame();
    }
    result->own_cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns - profiled_ns;
    result->floor_ns = median(floors, (size_t)frames);
    result->order_ns = median(orders, (size_t)frames);
    result->zone_ns = median(costs, (size_t)frames);
}

/* The mean, so that every stall and every fold on this thread is in it. */
static void run_flat(struct result *result)
{
    double start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    double floors[FLOOR_BURSTS], orders[FLOOR_BURSTS];
    for (int i = 0; i < FLOOR_BURSTS; i++) {
        floors[i] = time_floor(BURST);
        orders[i] = time_order(i, floors[i]);
    }
    result->floor_ns = median(floors, FLOOR_BURSTS);
    result->order_ns = median(orders, FLOOR_BURSTS);
    double count = (double)(frames * BURST);
    result->own_cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns + result->order_ns * count;
    start_ns = now_ns(CLOCK_MONOTONIC);
    for (long i = 0; i < frames; i++) {
        time_zones(i);
        if (result->marks) {
            END_FRAME();
        }
    }
    result->zone_ns = (now_ns(CLOCK_MONOTONIC) - start_ns) / count - result->order_ns;
}

static void *run(void *result)
{
    (paced ? run_paced : run_flat)((struct result *)result);
    return NULL;
}

int main(int count, char **words)
{
    if (count != 5) {
        return 2;
    }
    paced = strcmp(words[1], "paced") == 0;
    mixed = strcmp(words[2], "mixed") == 0;
    dynamic = strcmp(words[2], "dynamic") == 0;
    frames = strtol(words[3], NULL, 10);
    bool two_threads = strcmp(words[4], "2") == 0;
    if (frames <= 0 || (paced && frames > MOST_FRAMES)) {
        return 2;
    }
    write_scripts();
    /* Until the collector is attached and the buffers have their size. */
    for (int i = 0; i < WARM_FRAMES; i++) {
        time_zones(i);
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
    printf("{\"floor_ns\": %f, \"zone_ns\": %f, \"order_ns\": %f, \"cpu_ns\": %f, "
           "\"zones\": %ld, \"peak_kib\": %ld}\n",
           first.floor_ns, first.zone_ns > second.zone_ns ? first.zone_ns : second.zone_ns,
           first.order_ns, cpu_ns, frames * BURST * (two_threads ? 2 : 1), peak_resident_kib());
    return fflush(stdout);
}
