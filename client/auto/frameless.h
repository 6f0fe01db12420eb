/*
 * The stretches of an x86-64 function in which its return address is on top of the stack, as its
 * unwind record tells them. Each begins and ends between two instructions.
 */
#ifndef CLIENT_AUTO_FRAMELESS_H
#define CLIENT_AUTO_FRAMELESS_H

#include "client/auto/code_ranges.h"

struct frameless_walk {
    const unsigned char *next, *end; /* of the record's operations */
    uint64_t frames;                 /* two bits for the rule, below those that are remembered */
    size_t from, to;                 /* the stretch, in bytes from the function's start */
    size_t size;
};

struct frameless_walk frameless_begin(struct code_range range);

/* False after the last. From an operation that is not known on, all the rest is one stretch. */
bool frameless_next(struct frameless_walk *place);

#endif
