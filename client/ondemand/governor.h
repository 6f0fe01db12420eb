/*
 * Keeps what functions cost under a share of the program's CPU time. It reads no clock.
 *
 * The program earns credit as it runs, and each call and sample spends some. So a burst of calls,
 * or a short program, is measured whole. When half of the credit is gone the folds begin to count
 * by function, and when all is, the functions that are the shortest and the most frequent go off.
 */
#ifndef CLIENT_ONDEMAND_GOVERNOR_H
#define CLIENT_ONDEMAND_GOVERNOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All rise from any start. The time is that of the program's threads, with their hooks. */
struct governor_reading {
    uint64_t cpu_ns, calls;
    uint64_t samples, samples_ns; /* the first calls of a path in a frame, and their further cost */
};

struct governor {
    double share;   /* of the time that the program would take without the calls */
    double call_ns; /* what one costs, half of which is on its thread */
    double credit_ns;
    bool is_counting;
    struct governor_reading last, counted_from;
};

enum governor_step {
    GOVERNOR_RESTS,
    GOVERNOR_BEGINS, /* the counts are to start from nothing */
    GOVERNOR_COUNTS,
    GOVERNOR_CHOOSES,
};

/* What one function has done while the governor counted. */
struct function_load {
    uint64_t calls, ticks;
    void *owner;
    uint64_t samples;
    double cost_ns; /* the governor's */
};

/* It counts from the start, when all functions are on. */
void governor_start(struct governor *governor, struct governor_reading now);
enum governor_step governor_advance(struct governor *governor, struct governor_reading now);

/*
 * After GOVERNOR_CHOOSES: moves the functions that are to go off to the front, and returns how many
 * they are. The counts must then start from nothing.
 */
size_t governor_choose(struct governor *governor, struct function_load *loads, size_t count);

#endif
