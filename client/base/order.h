/* The smaller and the larger of two counts or times. */
#ifndef CLIENT_BASE_ORDER_H
#define CLIENT_BASE_ORDER_H

#include <stdint.h>

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
