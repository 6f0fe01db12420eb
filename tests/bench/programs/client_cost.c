/* The client's costs other than a zone's: client_cost marks|nodes|idle|paused|brief. */
#include "tests/bench/programs/floor.h"

#include <iprof/iprof.h>
#include <unistd.h>

enum { ROUNDS = 60, BURST = 1000, MANY_ZONES = 60000, ACTIVE_NODES = 200, FRAME_US = 16667 };

static iprof_zone *numbered_zone(int number)
{
    char name[32];
    snprintf(name, sizeof name, "zone %d", number);
    return iprof_zone_register(name, __FILE__, __LINE__, 0, 0);
}

static void time_marks(void)
{
    for (int i = 0; i < MANY_ZONES; i++) {
        iprof_zone_leave(iprof_zone_begin(numbered_zone(i)));
    }
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = now_ns(CLOCK_MONOTONIC);
        for (int i = 0; i < BURST; i++) {
            IPROF_ZONE("work");
        }
        double middle_ns = now_ns(CLOCK_MONOTONIC);
        for (int i = 0; i < BURST; i++) {
            iprof_frame();
        }
        ratios[round] = (now_ns(CLOCK_MONOTONIC) - middle_ns) / (middle_ns - start_ns);
        usleep(FRAME_US);
    }
    printf("%f\n", median(ratios, ROUNDS));
}

/* Three seconds of frames that are nearly full: each node has a few calls of 8 to 40 us. */
static void run_nodes(void)
{
    iprof_zone *zones[ACTIVE_NODES];
    for (int i = 0; i < ACTIVE_NODES; i++) {
        zones[i] = numbered_zone(i);
    }
    int frames = 3 * ROUNDS;
    for (int frame = 0; frame < frames; frame++) {
        double due_ns = now_ns(CLOCK_MONOTONIC) + FRAME_US * 1e3;
        for (int call = 0; call < 3 * ACTIVE_NODES; call++) {
            iprof_zone_begin(zones[call % ACTIVE_NODES]);
            double until_ns = now_ns(CLOCK_MONOTONIC) + 8000 * (1 + call % 5);
            while (now_ns(CLOCK_MONOTONIC) < until_ns) {
            }
            iprof_zone_end();
        }
        while (now_ns(CLOCK_MONOTONIC) < due_ns) {
        }
        iprof_frame();
    }
    printf("%d\n", frames * ACTIVE_NODES);
}

static void stay_idle(void)
{
    IPROF_ZONE_WAIT("idle");
    sleep(1);
    double start_ns = now_ns(CLOCK_MONOTONIC);
    double start_cpu_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    sleep(2);
    printf("%f\n", (now_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns) /
                       (now_ns(CLOCK_MONOTONIC) - start_ns));
}

int main(int count, char **words)
{
    const char *what = count > 1 ? words[1] : "";
    if (strcmp(what, "marks") == 0) {
        time_marks();
    } else if (strcmp(what, "nodes") == 0) {
        run_nodes();
    } else if (strcmp(what, "idle") == 0) {
        stay_idle();
    } else if (strcmp(what, "paused") == 0) {
        iprof_channel_open("audio", IPROF_REALTIME);
        stay_idle();
    } else {
        IPROF_ZONE("brief");
    }
    return 0;
}
