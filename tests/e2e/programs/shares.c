/* Computes, sleeps and waits for a timer in zones, and prints how long each truly took, in ms. */
#include <iprof/iprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { US = 1000, MS = 1000 * US, S = 1000 * MS, PERIOD_NS = 4 * MS, STALL_NS = 30 * MS };

static long long stalled_ns, last_end_ns;

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (long long)now.tv_sec * S + now.tv_nsec;
}

static void compute_until(long long end_ns)
{
    while (now_ns() < end_ns) {
    }
}

static void sleep_until(long long end_ns)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){end_ns / S, end_ns % S},
                    NULL);
}

static long long timed(const char *name, void (*wait)(long long), long long end_ns)
{
    IPROF_ZONE_DYNAMIC(name);
    long long start_ns = now_ns();
    wait(end_ns);
    end_ns = now_ns();
    stalled_ns += last_end_ns && end_ns - last_end_ns > STALL_NS ? end_ns - last_end_ns : 0;
    last_end_ns = end_ns;
    return end_ns - start_ns;
}

static void run(long long length_ns, int marks_frames)
{
    long long brief = 0, compute = 0, sleep = 0, paced = 0;
    last_end_ns = 0;
    for (long long end_ns = now_ns() + length_ns; now_ns() < end_ns;) {
        compute += timed("compute", compute_until, now_ns() + 1000LL * US);
        sleep += timed("sleep", sleep_until, now_ns() + 700LL * US);
        for (int i = 0; i < 50; i++) {
            brief += timed("brief", compute_until, now_ns() + 10LL * US);
        }
        paced += timed("paced", sleep_until, (now_ns() / PERIOD_NS + 1) * PERIOD_NS);
        if (marks_frames) {
            iprof_frame();
        }
    }
    fprintf(stderr, "brief %f compute %f sleep %f paced %f stalled %f\n", (double)brief / MS,
            (double)compute / MS, (double)sleep / MS, (double)paced / MS, (double)stalled_ns / MS);
}

/* shares MS plain|frames|fork|restart: the last two run a while first, for the ticker to start. */
int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "fork") == 0 || strcmp(mode, "restart") == 0) {
        timed("before", sleep_until, now_ns() + 50LL * MS);
    }
    if (strcmp(mode, "fork") == 0 && fork() != 0) {
        return wait(NULL) < 0;
    }
    if (strcmp(mode, "restart") == 0) {
        iprof_stop();
        unsetenv("IPROF_CLOCK");
        iprof_start(NULL);
    }
    run(strtoll(argv[1], NULL, 10) * MS, strcmp(mode, "frames") == 0);
    return 0;
}
