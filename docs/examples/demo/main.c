/*
 * A galaxy simulated at 60 frames a second, which hitches every few seconds, each time
 * for another reason.
 * Run it as `iprof-top -- iprof-demo`, and find out why.
 */
#include "crew.h"
#include "mishaps.h"

#include <getopt.h>
#include <iprof/iprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { NS_PER_S = 1000000000, FRAME_NS = NS_PER_S / 60 };

/* A hitch of each reason, at these frames of every round. */
enum {
    COMPUTING = 90,
    BLOCKED = 180,
    MORE_CALLS = 270,
    FAULTS = 360,
    PREEMPTED = 450,
    ROUND = 500
};

static const char usage[] = "Usage: iprof-demo [--frames N]\n"
                            "Simulates a galaxy at 60 frames a second, for N frames or for ever.\n"
                            "It draws nothing: watch it with `iprof-top -- iprof-demo`.\n";

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* Returns when the next frame starts. A late frame does not make the following ones hurry. */
static int64_t wait_for_vsync(int64_t frame_start_ns)
{
    IPROF_ZONE_WAIT("wait for vsync");
    int64_t due_ns = frame_start_ns + FRAME_NS;
    int64_t finished_ns = now_ns();
    struct timespec due = {.tv_sec = due_ns / NS_PER_S, .tv_nsec = due_ns % NS_PER_S};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    return finished_ns > due_ns ? finished_ns : due_ns;
}

static void simulate(struct galaxy *galaxy, struct tree *tree, struct crew *crew, long long frame)
{
    IPROF_ZONE("simulate");
    if (frame % ROUND == COMPUTING) {
        galaxy_spawn(galaxy);
    } else if (frame % ROUND == BLOCKED) {
        mishap_save_game();
    } else if (frame % ROUND == FAULTS) {
        mishap_take_photo(galaxy);
    } else if (frame % ROUND == PREEMPTED) {
        mishap_share_processor();
    }
    tree_build(tree, galaxy);
    crew_pull_stars(crew);
    galaxy_move(galaxy);
}

/* 0 frames means for ever. */
static int run(long long frames)
{
    static struct galaxy galaxy;
    static struct tree tree;
    static struct crew crew;

    galaxy_create(&galaxy);
    if (!crew_start(&crew, &galaxy, &tree)) {
        fputs("iprof-demo: cannot start the worker threads\n", stderr);
        return 1;
    }
    int64_t frame_start_ns = now_ns();
    for (long long frame = 0; frames == 0 || frame < frames; frame++) {
        simulate(&galaxy, &tree, &crew, frame);
        galaxy_render(&galaxy, frame % ROUND == MORE_CALLS);
        frame_start_ns = wait_for_vsync(frame_start_ns);
        iprof_frame();
    }
    crew_stop(&crew);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"frames", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    long long frames = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h' || option == 'v') {
            fputs(option == 'h' ? usage : "iprof-demo " IPROF_RELEASE "\n", stdout);
            return 0;
        }
        if (option != 'f') {
            return 2;
        }
        char *end;
        frames = strtoll(optarg, &end, 10);
        if (frames < 1 || *end != '\0') {
            fputs("iprof-demo: --frames takes a whole number above 0\n", stderr);
            return 2;
        }
    }
    if (optind < argc) {
        fputs(usage, stderr);
        return 2;
    }
    return run(frames);
}
