/* What patching needs to know of one instruction, on x86-64 and on aarch64. */
#ifndef CLIENT_AUTO_INSTRUCTIONS_H
#define CLIENT_AUTO_INSTRUCTIONS_H

#include "client/os/auto/code.h"

enum instruction_kind {
    INSTRUCTION_OTHER,
    INSTRUCTION_CALL,
    INSTRUCTION_JUMP,
    INSTRUCTION_BRANCH,        /* on a condition, or with a short reach */
    INSTRUCTION_SETS_ARGUMENT, /* the first one's register, in the ways that compilers do */
    INSTRUCTION_READS_DATA,    /* among the code, which is at its target */
};

struct instruction {
    int64_t target;  /* from its start, for all but OTHER and SETS_ARGUMENT */
    uint8_t size;    /* 0 for one that is not known */
    uint8_t kind;    /* enum instruction_kind */
    uint8_t opcode;  /* the offset of the unit that switches a call or a jump */
    bool is_through; /* its target is a pointer to where it goes */
};

/* So many bytes must be readable, though the instruction may be shorter. */
enum { INSTRUCTION_READ_BYTES = 32 };

struct instruction instruction_decode(const unsigned char *code);

/*
 * The unit that makes the call at `code` do nothing, or the jump return. aarch64 lets a running
 * jump be changed only into another, so it needs a `return` in reach. False where there is no way.
 */
bool instruction_switched_off(const unsigned char *code, struct instruction instruction,
                              const void *a_return, code_unit *unit);

/* For a stub in a procedure linkage table, the pointer that it jumps through. Else NULL. */
const void *instruction_stub_pointer(const unsigned char *code);

#endif
