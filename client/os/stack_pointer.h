/* The stack pointer as the caller had it. */
#ifndef CLIENT_OS_STACK_POINTER_H
#define CLIENT_OS_STACK_POINTER_H

/* clang's DWARF builtin gives the frame pointer on aarch64. */
#if defined(__aarch64__) && defined(__clang__)
#define CALLERS_STACK __builtin_sponentry()
#else
#define CALLERS_STACK __builtin_dwarf_cfa()
#endif

#endif
