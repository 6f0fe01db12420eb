/*
 * known_cost ZONES_IN_A_FRAME SLEEPING_THREADS
 *
 * The same work in each of 150 frames, in that many zones, beside threads that only sleep. It
 * prints the CPU time of the whole process in ns.
 */
#include "tests/bench/programs/floor.h"

#include <iprof/iprof.h>
#include <pthread.h>
#include <unistd.h>

enum { FRAMES = 150, STEPS_IN_A_FRAME = 1000000 };

static void *sleep_in_zone(void *unused)
{
    IPROF_ZONE_WAIT("connection");
    pause();
    return unused;
}

int main(int count, char **words)
{
    if (count != 3) {
        return 2;
    }
    long zones = strtol(words[1], NULL, 10);
    for (long i = strtol(words[2], NULL, 10); i > 0; i--) {
        pthread_t thread;
        pthread_create(&thread, NULL, sleep_in_zone, NULL);
    }
    uint64_t state = 1;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (long zone = 0; zone < zones; zone++) {
            IPROF_ZONE("work");
            for (long step = STEPS_IN_A_FRAME / zones; step > 0; step--) {
                state = state * UINT64_C(6364136223846793005) + 1;
                __asm__ volatile("" : "+r"(state));
            }
        }
        iprof_frame();
        usleep(4000);
    }
    iprof_stop();
    printf("%f\n", now_ns(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
