/* The one error convention: a function returns false (or NULL) and says why in a struct failure. */
#ifndef PROTOCOL_FAILURE_H
#define PROTOCOL_FAILURE_H

#include <stdbool.h>

struct failure {
    char text[512]; /* one line, safe to print on a terminal, with no full stop or newline */
};

/* How a failure starts whose cause is the memory at hand, and not what it was given. */
#define OUT_OF_MEMORY "out of memory"

/* Fills `failure`, which may be NULL or be one of the arguments. */
__attribute__((format(printf, 2, 3))) void failure_set(struct failure *failure, const char *format,
                                                       ...);

/* A macro, so that compilers and analysers see that `return FAIL(...)` returns false. */
#define FAIL(...) (failure_set(__VA_ARGS__), false)

#endif
