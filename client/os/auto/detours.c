#include "client/os/auto/detours.h"

#include "client/os/auto/jump.h"
#include "client/os/imports.h"
#include "client/os/stack_pointer.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define JUMPS(X) X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk)
#define AS_INDEX(name) DETOUR_##name,
enum { JUMPS(AS_INDEX) DETOUR_CATCH, DETOUR_VFORK, DETOURS };

/* Each is set once, before an import leads here. */
static const struct os_detour_hooks *installed;
static void *next[DETOURS];

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): they are named after what they stand in for. */
#define WATCH_JUMP(name)                                                                           \
    static void watched_##name(struct __jmp_buf_tag *place, int value)                             \
    {                                                                                              \
        void (*real)(struct __jmp_buf_tag *, int);                                                 \
        *(void **)&real = next[DETOUR_##name];                                                     \
        installed->land(os_stack_after_jump(place));                                               \
        real(place, value);                                                                        \
    }
JUMPS(WATCH_JUMP)
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static void *watched_catch(void *exception)
{
    void *(*real)(void *);
    *(void **)&real = next[DETOUR_CATCH];
    installed->land(CALLERS_STACK);
    return real(exception);
}

__attribute__((used)) static uintptr_t begin_vfork(void)
{
    return installed->before_vfork();
}

__attribute__((used)) static pid_t end_vfork(long result, uintptr_t saved)
{
    installed->after_vfork(saved);
    if (result < 0) {
        errno = (int)-result;
    }
    return result < 0 ? -1 : (pid_t)result;
}

/*
 * The child writes over the stack below its caller, so what the parent needs stays in registers.
 * It does not return but jumps, which leaves a shadow stack as the parent will need it.
 */
extern __attribute__((visibility("hidden"))) pid_t watched_vfork(void);
/* clang-format off */
#define WATCHED_VFORK(code)                                                                        \
    __asm__(".pushsection .text\n.p2align 4\n.type watched_vfork, %function\n"                     \
            "watched_vfork:\n.cfi_startproc\n" code                                                \
            ".cfi_endproc\n.size watched_vfork, .-watched_vfork\n.popsection\n")

#if defined(__x86_64__)
_Static_assert(SYS_vfork == 58, "as below");
WATCHED_VFORK("endbr64\n"
              "pushq %rax\n.cfi_adjust_cfa_offset 8\n"
              "call begin_vfork\n"
              "movq %rax, %rsi\n"
              "popq %rax\n.cfi_adjust_cfa_offset -8\n"
              "popq %rdx\n.cfi_adjust_cfa_offset -8\n.cfi_register %rip, %rdx\n"
              "movl $58, %eax\n"
              "syscall\n"
              "movq %rax, %rdi\n"
              "testq %rax, %rax\n"
              "jnz 1f\n"
              "jmp *%rdx\n"
              "1: pushq %rdx\n.cfi_adjust_cfa_offset 8\n.cfi_offset %rip, -8\n"
              "jmp end_vfork\n");
#else
_Static_assert(SYS_clone == 220 && (CLONE_VM | CLONE_VFORK | SIGCHLD) == 0x4111, "as below");
WATCHED_VFORK("hint 34\n" /* bti c */
              "str x30, [sp, -16]!\n.cfi_adjust_cfa_offset 16\n.cfi_offset x30, -16\n"
              "bl begin_vfork\n"
              "ldr x30, [sp], 16\n.cfi_adjust_cfa_offset -16\n.cfi_restore x30\n"
              "mov x9, x0\n"
              "mov x0, 0x4111\n"
              "mov x1, sp\n"
              "mov x8, 220\n"
              "svc 0\n"
              "cbnz x0, 1f\n"
              "ret\n"
              "1: mov x1, x9\n"
              "b end_vfork\n");
#endif
/* clang-format on */

/* Ours does not pass the call on, so it must not get in front of a sanitizer's. */
static bool is_the_c_librarys(const void *function)
{
    Dl_info info;
    return dladdr(function, &info) && info.dli_fname && strstr(info.dli_fname, "/libc.so");
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

void os_watch_detours(const struct os_detour_hooks *hooks)
{
    /* The constructors of modules that were loaded together need only one search. */
    static unsigned long long searched_loads;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == searched_loads) {
        return;
    }
    searched_loads = loads;
    if (!installed) {
        installed = hooks;
    }

#define AS_REDIRECTION(name) {#name, .to = (uintptr_t)watched_##name},
    struct os_redirection all[DETOURS] = {
        JUMPS(AS_REDIRECTION){"__cxa_begin_catch", .to = (uintptr_t)watched_catch},
        AS_REDIRECTION(vfork)};
    size_t count = 0;
    for (size_t i = 0; i < DETOURS; i++) {
        if (!next[i]) {
            next[i] = dlsym(RTLD_DEFAULT, all[i].name);
        }
        if (next[i] && (i != DETOUR_VFORK || is_the_c_librarys(next[i]))) {
            all[count++] = (struct os_redirection){all[i].name, (uintptr_t)next[i], all[i].to};
        }
    }
    /* The program must not find our message. */
    dlerror();
    dlerror();
    os_redirect_imports(all, count);
}
