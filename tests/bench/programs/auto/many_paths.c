/* many_paths ROUNDS: takes 4 million call paths a round, and prints its resident KiB after each. */
#include <iprof/iprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void print_status(const char *field)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0) {
            printf("%ld\n", strtol(line + strlen(field), NULL, 10));
        }
    }
    if (status) {
        fclose(status);
    }
}

/* The last line is the most that was ever resident. */
int main(int argc, char **argv)
{
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
        red(21);
        iprof_flush();
        print_status("VmRSS:");
    }
    print_status("VmHWM:");
    return 0;
}

/* NOLINTEND(misc-no-recursion) */
