/* The hash of the client's tables whose keys are addresses or numbers. */
#ifndef CLIENT_BASE_HASH_H
#define CLIENT_BASE_HASH_H

#include <stdint.h>

/* Its upper bits depend on all of the word, and every bit on the word's lower half. */
static inline uint32_t hash_word(uint64_t word)
{
    return (uint32_t)(word * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

#endif
