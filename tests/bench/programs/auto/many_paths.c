/* many_paths ROUNDS: takes 4 million call paths a round, and prints its resident KiB after each. */
#include "tests/support/resident.h"

#include <iprof/iprof.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(misc-no-recursion): recursion makes the paths. */

static volatile int sink;

#define BRANCH(name, first, second)                                                                \
    static void name(int depth)                                                                    \
    {                                                                                              \
        if (depth > 0) {                                                                           \
            first(depth - 1);                                                                      \
            second(depth - 1);                                                                     \
        }                                                                                          \
        sink++;                                                                                    \
    }

static void red(int depth), green(int depth), blue(int depth);
BRANCH(red, green, blue)
BRANCH(green, blue, red)
BRANCH(blue, red, green)

/* The last line is the most that was ever resident. */
int main(int argc, char **argv)
{
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
        red(21);
        iprof_flush();
        printf("%ld\n", status_number("VmRSS:"));
    }
    printf("%ld\n", peak_resident_kib());
    return 0;
}

/* NOLINTEND(misc-no-recursion) */
