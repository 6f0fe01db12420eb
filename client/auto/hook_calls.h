/*
 * Finds the instructions of a compiled function that call the hooks.
 *
 * Bytes that look like such a call can lie inside another instruction, or be data. So the function
 * is decoded from its start, and counts only if each instruction is known and the last one ends
 * exactly where the function does. gcc's hooks on x86-64 are called only where the function has no
 * frame, so there the same is asked of just those stretches.
 */
#ifndef CLIENT_AUTO_HOOK_CALLS_H
#define CLIENT_AUTO_HOOK_CALLS_H

#include "client/auto/code_ranges.h"
#include "client/os/auto/code.h"
#include "protocol/buffer.h"

#define CODE_OF(function) (__extension__(const void *)(function))

/* The second kind of hook is called with the function's return address on top of the stack. */
enum { HOOK_AT_RETURN = 1 };

/* What a module's code calls. There are hooks of two kinds, and any can be NULL. */
struct hook_addresses {
    const void *entries[2], *exits[2];
    const void *a_return; /* an instruction of the module that only returns */
    bool are_imported;    /* so calls may go by its procedure linkage table */
};

struct hook_call {
    code_unit *at;
    uint32_t function; /* for patches.c: the number of the function whose call it is, or 0 */
    code_unit on, off;
    uint8_t bytes_to_end; /* from `at` */
    bool is_exit : 1;
    bool is_jump : 1;
    bool is_shared : 1; /* paths with different arguments may meet at it */
    bool is_off : 1;
};

/* Keeps memory from one search to the next. */
struct hook_search {
    const struct hook_addresses *hooks;
    struct buffer marks;
    uintptr_t readable_page;
};

/*
 * Appends the range's calls, which must all be on. False, with none, if it cannot be decoded or
 * memory runs out.
 */
bool hook_calls_find(struct hook_search *search, struct code_range range, struct buffer *calls);

#endif
