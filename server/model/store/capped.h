/* Sums that stop at MAX_TIME_NS, so that no stream can make one wrap around. */
#ifndef SERVER_MODEL_STORE_CAPPED_H
#define SERVER_MODEL_STORE_CAPPED_H

#include "protocol/bounds.h"

/* Both are at most MAX_TIME_NS, so their sum fits. */
static inline void add_capped(uint64_t *sum, uint64_t value)
{
    uint64_t total = *sum + value;
    *sum = total < MAX_TIME_NS ? total : MAX_TIME_NS;
}

static inline void raise_to(uint64_t *highest, uint64_t value)
{
    *highest = value > *highest ? value : *highest;
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* `a` less `b`, but not below 0. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* For a capped number. It is one instruction, which the unsigned conversion is not. */
static inline double as_real(uint64_t value)
{
    return (double)(int64_t)value;
}

#endif
