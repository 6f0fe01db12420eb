/*
 * steady_game FRAMES: does the same work in each frame, in 500 zones, and sleeps between frames.
 * Says "ready" once it has met the collector, and waits for a line. At the end it prints its peak
 * resident size in KiB, and then the ns that each of the last 4,096 frames took without its sleep.
 */
#include "tests/support/resident.h"

#include <iprof/iprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ZONES = 500, STEPS_IN_A_ZONE = 500, SLEEP_NS = 300000, TIMED_FRAMES = 4096 };

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void play_frame(iprof_zone *const zones[static ZONES])
{
    unsigned state = 1;
    for (int zone = 0; zone < ZONES; zone++) {
        iprof_token token = iprof_zone_begin(zones[zone]);
        for (int step = 0; step < STEPS_IN_A_ZONE; step++) {
            state *= state + 3;
            __asm__ volatile("" : "+r"(state));
        }
        iprof_zone_leave(token);
    }
    iprof_frame();
}

int main(int argc, char **argv)
{
    static long long lengths_ns[TIMED_FRAMES];
    iprof_zone *zones[ZONES];
    for (int i = 0; i < ZONES; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %d", i);
        zones[i] = iprof_zone_register(name, __FILE__, i, 0, 0);
    }
    iprof_frame();
    iprof_flush();
    puts("ready");
    fflush(stdout);
    getchar();

    long frames = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    for (long frame = 0; frame < frames; frame++) {
        long long start_ns = now_ns();
        play_frame(zones);
        lengths_ns[frame % TIMED_FRAMES] = now_ns() - start_ns;
        nanosleep(&(struct timespec){0, SLEEP_NS}, NULL);
    }
    printf("%ld\n", peak_resident_kib());
    for (long frame = 0; frame < frames && frame < TIMED_FRAMES; frame++) {
        printf("%lld\n", lengths_ns[frame]);
    }
    puts("done");
    fflush(stdout);
    getchar();
    return 0;
}
