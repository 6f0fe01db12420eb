/* Random numbers that are the same on every machine. */
#ifndef TESTS_FUZZ_DICE_H
#define TESTS_FUZZ_DICE_H

#include "protocol/text.h"

#include <stdbool.h>

struct dice {
    uint64_t seed, throws;
};

/* A number below `sides`. */
static inline uint64_t roll(struct dice *dice, uint64_t sides)
{
    dice->throws++;
    uint64_t mixed = text_hash(dice->seed, (const char *)&dice->throws, sizeof dice->throws);
    return (mixed ^ mixed >> 32) % sides;
}

static inline bool one_in(struct dice *dice, uint64_t sides)
{
    return roll(dice, sides) == 0;
}

#define PICK(dice, array) ((array)[roll(dice, sizeof(array) / sizeof *(array))])

#endif
