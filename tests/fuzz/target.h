/* What each file in targets/ defines. libFuzzer drives it, or else replay.c. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include "protocol/buffer.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEED_COUNT = 48 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Appends a valid input, which is always the same for one number. */
void target_write_seed(uint64_t number, struct buffer *out);

#define REQUIRE(condition, why)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #condition, why);               \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define MUST(condition) REQUIRE(condition, "failed")

#define COUNT(array) (sizeof(array) / sizeof *(array))

#endif
