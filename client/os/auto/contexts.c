/*
 * A context may be resumed more than once, and by then the stack below its caller is written over.
 * So the return address also travels in two registers that setcontext loads, once as it is and once
 * mixed with the stack pointer. Where they do not agree, as behind a sanitizer's swapcontext, the
 * copy on the stack is used.
 */
#include "client/os/auto/contexts.h"

#include "client/os/auto/loader.h"

#include <stdatomic.h>
#include <stddef.h>
#include <ucontext.h>

static _Atomic(const struct os_context_hooks *) installed; /* relaxed: they are constants */

/* In a static program, ours has taken the place of the C library's. */
extern __attribute__((visibility("hidden"))) const char swap_without_library[];

/* It is returned in two registers. */
struct departure {
    const void *next;
    uintptr_t is_watched;
};

void os_watch_contexts(const struct os_context_hooks *hooks)
{
    atomic_store_explicit(&installed, hooks, memory_order_relaxed);
}

__attribute__((used)) static struct departure leave_context(uintptr_t place)
{
    static _Atomic(const void *) found; /* relaxed */
    const void *next = atomic_load_explicit(&found, memory_order_relaxed);
    if (!next) {
        next = os_loaded_function(NULL, "swapcontext");
        next = next ? next : swap_without_library;
        atomic_store_explicit(&found, next, memory_order_relaxed);
    }
    const struct os_context_hooks *hooks = atomic_load_explicit(&installed, memory_order_relaxed);
    return (struct departure){next, hooks && hooks->leave(place)};
}

__attribute__((used)) static int resume_context(int result, uintptr_t place)
{
    atomic_load_explicit(&installed, memory_order_relaxed)->come_back(place);
    return result;
}

/* clang-format off */
#define FUNCTION(name, code)                                                                       \
    __asm__(".pushsection .text\n.p2align 4\n.type " #name ", %function\n"                         \
            #name ":\n.cfi_startproc\n" code                                                       \
            ".cfi_endproc\n.size " #name ", .-" #name "\n.popsection\n")

__asm__(".weak swapcontext\n");

#if defined(__x86_64__)
#define GROW(bytes) "subq $" #bytes ", %rsp\n.cfi_adjust_cfa_offset " #bytes "\n"
#define SHRINK(bytes) "addq $" #bytes ", %rsp\n.cfi_adjust_cfa_offset -" #bytes "\n"
FUNCTION(swapcontext,
         "endbr64\n"
         GROW(24)
         "movq %rdi, (%rsp)\n"
         "movq %rsi, 8(%rsp)\n"
         "leaq 32(%rsp), %rdi\n"
         "call leave_context\n"
         "movq (%rsp), %rdi\n"
         "movq 8(%rsp), %rsi\n"
         SHRINK(24)
         "testl %edx, %edx\n"
         "jnz 1f\n"
         "jmp *%rax\n"
         "1:" GROW(8)
         "movq 8(%rsp), %r9\n"
         "movq %rsp, %r8\n"
         "xorq %r9, %r8\n"
         "call *%rax\n"
         "xorq %r9, %r8\n"
         "cmpq %rsp, %r8\n"
         "jne 2f\n"
         "movq %r9, 8(%rsp)\n"
         "2:" SHRINK(8)
         "movl %eax, %edi\n"
         "leaq 8(%rsp), %rsi\n"
         "jmp resume_context\n");

_Static_assert(offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]) == 160 && REG_RIP == REG_RSP + 1,
               "as below");
FUNCTION(swap_without_library,
         "endbr64\n"
         GROW(24)
         "movq %rdi, (%rsp)\n"
         "movq %rsi, 8(%rsp)\n"
         "call *getcontext@GOTPCREL(%rip)\n"
         "movq (%rsp), %rsi\n"
         "movq 8(%rsp), %rdi\n"
         SHRINK(24)
         "leaq 8(%rsp), %rax\n"
         "movq %rax, 160(%rsi)\n"
         "movq (%rsp), %rax\n"
         "movq %rax, 168(%rsi)\n"
         "jmp *setcontext@GOTPCREL(%rip)\n");
#else
#define SAVE "stp x0, x1, [sp, -32]!\n.cfi_adjust_cfa_offset 32\nstr x30, [sp, 16]\n"              \
             ".cfi_offset x30, -16\n"
#define DROP "add sp, sp, 32\n.cfi_adjust_cfa_offset -32\n.cfi_restore x30\n"
_Static_assert(offsetof(ucontext_t, uc_mcontext.regs[2]) == 200, "as below");
FUNCTION(swapcontext,
         "hint 34\n" /* bti c */
         SAVE
         "add x0, sp, 32\n"
         "bl leave_context\n"
         "mov x16, x0\n"
         "mov x9, x1\n"
         "ldp x0, x1, [sp]\n"
         "ldr x30, [sp, 16]\n"
         "cbnz w9, 1f\n"
         ".cfi_remember_state\n"
         DROP
         "br x16\n"
         ".cfi_restore_state\n"
         "1: mov x3, sp\n"
         "eor x3, x3, x30\n"
         "stp x30, x3, [x0, 200]\n"
         "blr x16\n"
         "hint 36\n" /* bti j */
         "eor x3, x3, x2\n"
         "cmp sp, x3\n"
         "ldr x30, [sp, 16]\n"
         "csel x30, x2, x30, eq\n"
         DROP
         "mov x1, sp\n"
         "b resume_context\n");

_Static_assert(offsetof(ucontext_t, uc_mcontext.regs[30]) == 424 &&
               offsetof(ucontext_t, uc_mcontext.pc) == 440, "as below");
FUNCTION(swap_without_library,
         "hint 34\n"
         SAVE
         "bl getcontext\n"
         "ldp x1, x0, [sp]\n"
         "ldr x30, [sp, 16]\n"
         DROP
         "mov x2, sp\n"
         "adr x3, 1f\n"
         "stp x30, x2, [x1, 424]\n"
         "str x3, [x1, 440]\n"
         "b setcontext\n"
         "1: hint 36\n" /* setcontext jumps, and the caller has no place for that */
         "ret\n");
#endif
/* clang-format on */
