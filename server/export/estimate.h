/* How large a change is, and how sure: the statistics of a comparison. docs/ci.md has the method.
 */
#ifndef SERVER_EXPORT_ESTIMATE_H
#define SERVER_EXPORT_ESTIMATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_RUNS = 64, FRAME_BLOCKS = 32 };

/* One figure of each run of one side. */
struct run_values {
    size_t count;
    double of[MAX_RUNS];
};

struct estimate {
    double base, now;                   /* means of the runs that count */
    uint64_t base_counted, now_counted; /* a bit for each of those */
    double margin; /* the 95% interval of the change is this far to either side; -1 if unknown */
};

/*
 * Leaves out the highest and the lowest fifth of each side. Runs that were made `in_turns` go in
 * pairs, by their difference. One run a side gives no margin. The base may have no run.
 */
struct estimate estimate_of_runs(const struct run_values *base, const struct run_values *now,
                                 bool in_turns);

/* One figure's sums over equal stretches of a run's frames. All zero where there are none. */
struct block_sums {
    double frames[FRAME_BLOCKS];
    double sums[FRAME_BLOCKS];
};

/*
 * The margin of the change per frame between two runs, or -1. Where `now` has no blocks, it is
 * taken to vary as the base does: as a whole run, or with `is_moment` as one of its blocks.
 */
double margin_of_blocks(const struct block_sums *base, const struct block_sums *now,
                        bool is_moment);

#endif
