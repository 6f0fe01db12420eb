/* paced_game FRAMES: at 60 frames a second, calls each of 200 zones once a frame. */
#include <iprof/iprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { GROUPS = 20, GROUP_SIZE = 10, FRAME_NS = 16666667, SECOND_NS = 1000000000 };

int main(int argc, char **argv)
{
    iprof_zone *zones[GROUPS][GROUP_SIZE];
    for (int i = 0; i < GROUPS * GROUP_SIZE; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %d", i);
        zones[i / GROUP_SIZE][i % GROUP_SIZE] = iprof_zone_register(name, __FILE__, i, 0, 0);
    }
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long frames = argc == 2 ? strtol(argv[1], NULL, 10) : 0; frames > 0; frames--) {
        for (int group = 0; group < GROUPS; group++) {
            iprof_zone_begin(zones[group][0]);
            for (int member = 1; member < GROUP_SIZE; member++) {
                iprof_zone_begin(zones[group][member]);
                iprof_zone_end();
            }
            iprof_zone_end();
        }
        due.tv_sec += (due.tv_nsec + FRAME_NS) / SECOND_NS;
        due.tv_nsec = (due.tv_nsec + FRAME_NS) % SECOND_NS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        iprof_frame();
    }
    return 0;
}
