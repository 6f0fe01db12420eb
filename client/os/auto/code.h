/* Changes to the code of a running program. */
#ifndef CLIENT_OS_AUTO_CODE_H
#define CLIENT_OS_AUTO_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What one store changes, so that another thread runs either the old instruction or the new. */
#if defined(__x86_64__)
typedef uint8_t code_unit;
#else
typedef uint32_t code_unit;
#endif

struct code_change {
    code_unit *at;
    code_unit from, to;
};

/*
 * Makes changes within one loaded file, and returns how many it had made when the system refused.
 * The pages stay executable throughout, and end with the rights that they had. A unit that is no
 * longer `from`, as under a debugger's breakpoint, is left alone.
 */
size_t os_change_code(const struct code_change *changes, size_t count);

#endif
