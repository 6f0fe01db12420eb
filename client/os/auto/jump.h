/* Where a longjmp leads. In line, as each module's stubs need it too. */
#ifndef CLIENT_OS_AUTO_JUMP_H
#define CLIENT_OS_AUTO_JUMP_H

#include <setjmp.h>
#include <stdint.h>

/* NOLINTBEGIN(performance-no-int-to-ptr) */

#if defined(__x86_64__)

/* glibc hides the pointers in a jmp_buf with a secret of the process's. */
static inline const void *os_stack_after_jump(const struct __jmp_buf_tag *place)
{
    enum { STACK_WORD = 6, TURN = 17 };
    uintptr_t hidden = (uintptr_t)place->__jmpbuf[STACK_WORD], secret;
    __asm__("movq %%fs:0x30, %0" : "=r"(secret));
    return (const void *)((hidden >> TURN | hidden << (64 - TURN)) ^ secret);
}

#else

/* glibc xors the pointers in a jmp_buf with a secret, which one of our own gives away. */
__attribute__((noinline, unused)) static const void *
os_stack_after_jump(const struct __jmp_buf_tag *place)
{
    enum { STACK_WORD = 13 };
    jmp_buf here;
    uintptr_t stack;
    (void)_setjmp(here);
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    return (const void *)(place->__jmpbuf[STACK_WORD] ^ here->__jmpbuf[STACK_WORD] ^ stack);
}

#endif

/* NOLINTEND(performance-no-int-to-ptr) */

#endif
