/*
 * Where each compiled function begins and ends, by the index of the unwind tables. That is in
 * memory, and in stripped files too. All here is safe in a signal handler.
 */
#ifndef CLIENT_AUTO_CODE_RANGES_H
#define CLIENT_AUTO_CODE_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A function, or a part that the compiler has split from one. */
struct code_range {
    unsigned char *start;
    uint32_t size;
    uint32_t number;
    const unsigned char *rules; /* the rest of its record, which says how to unwind it */
    size_t rule_bytes;
};

/* `index` is a file's .eh_frame_hdr. NULL, or one in a form that no linker writes, has none. */
uint32_t code_ranges_count(void *index);
/* Its size is 0 where that is not known. */
struct code_range code_ranges_at(void *index, uint32_t number);
bool code_ranges_find(void *index, const void *address, struct code_range *range);

#endif
