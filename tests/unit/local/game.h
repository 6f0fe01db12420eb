/* The real client and library, with a clock that the tests move, and a small game to profile. */
#ifndef TESTS_UNIT_LOCAL_GAME_H
#define TESTS_UNIT_LOCAL_GAME_H

#include "tests/unit/check.h"

#include <iprof/overlay.h>

#define assert_near(value, expected) assert_float_equal(value, expected, 1e-4)

/* The client's lines since game_start or game_view. */
extern char game_log[4096];

/* A group's set-up. */
int game_start(void **state);

/* A view that has been reset, so it shows only what follows. */
iprof_view *game_view(iprof_view_options options);

void spend(double ms);
void work(const char *zone, double ms);

/*
 * A frame of 8 ms and `solve_ms`: update (1 ms) calls solve and, 3 times, sort (0.5 ms each);
 * draw (2 ms) calls sort once; the wait zone vsync takes 3 ms.
 */
void play_frame(double solve_ms);

/* The names of its rows, with a space between them. It lasts until the next call. */
const char *row_names(const iprof_report *report);

#endif
