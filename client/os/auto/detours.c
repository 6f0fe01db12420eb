#include "client/os/auto/detours.h"

#include "client/os/auto/jump.h"
#include "client/os/auto/loader.h"
#include "client/os/imports.h"
#include "client/os/stack_pointer.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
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

/* It is passed and returned in two registers. */
struct before_vfork {
    uintptr_t saved;
    uint64_t signals;
};

static uint64_t change_mask(int how, uint64_t signals)
{
    uint64_t old = 0;
    syscall(SYS_rt_sigprocmask, how, &signals, &old, sizeof old);
    return old;
}

/*
 * A handler that ran as the parent wakes would not be recorded, and might never return here. A
 * signal without one must still end a parent whose child is stuck.
 */
__attribute__((used)) static struct before_vfork begin_vfork(void)
{
    int saved_errno = errno;
    uint64_t handled = 0;
    for (int number = 1; number <= 64; number++) {
        struct sigaction action;
        bool is_handled = sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
                          action.sa_handler != SIG_IGN;
        handled |= (uint64_t)is_handled << (number - 1);
    }
    errno = saved_errno;
    uint64_t signals = change_mask(SIG_BLOCK, handled);
    return (struct before_vfork){installed->before_vfork(), signals};
}

/* In both processes. */
__attribute__((used)) static pid_t end_vfork(long result, struct before_vfork before)
{
    if (result != 0) {
        installed->after_vfork(before.saved);
    }
    change_mask(SIG_SETMASK, before.signals);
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
              "movq 8(%rsp), %r8\n.cfi_register %rip, %r8\n"
              "movl $58, %eax\n"
              "syscall\n"
              "movq %r8, 8(%rsp)\n.cfi_offset %rip, -8\n"
              "movq %rax, %rdi\n"
              "call end_vfork\n"
              "popq %rcx\n.cfi_adjust_cfa_offset -8\n"
              "testl %eax, %eax\n"
              "jz 1f\n"
              "ret\n"
              "1: popq %rcx\n.cfi_adjust_cfa_offset -8\n.cfi_register %rip, %rcx\n"
              "jmp *%rcx\n");
#else
_Static_assert(SYS_clone == 220 && (CLONE_VM | CLONE_VFORK | SIGCHLD) == 0x4111, "as below");
WATCHED_VFORK("hint 34\n" /* bti c */
              "str x30, [sp, -16]!\n.cfi_adjust_cfa_offset 16\n.cfi_offset x30, -16\n"
              "bl begin_vfork\n"
              "ldr x30, [sp], 16\n.cfi_adjust_cfa_offset -16\n.cfi_restore x30\n"
              "mov x9, x0\n"
              "mov x10, x1\n"
              "mov x0, 0x4111\n"
              "mov x1, sp\n"
              "mov x8, 220\n"
              "svc 0\n"
              "mov x1, x9\n"
              "mov x2, x10\n"
              "b end_vfork\n");
#endif
/* clang-format on */

static bool is_in_file(const void *function, const char *name)
{
    struct loaded_file file;
    return os_find_loaded_file(function, &file) &&
           (*name ? strstr(file.name, name) != NULL : *file.name == '\0');
}

/*
 * Only what every module would find is taken: a plug-in can have a C++ library of its own, and take
 * it away again. Our vfork does not pass the call on, so it must not get in front of a sanitizer's.
 */
static void *look_up(void *program, size_t detour, const char *name)
{
    void *found = dlsym(program, name);
    const char *file = detour == DETOUR_CATCH   ? "/libstdc++.so"
                       : detour == DETOUR_VFORK ? "/libc.so"
                                                : NULL;
    return found && (!file || is_in_file(found, file)) ? found : NULL;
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
    bool stays_loaded =
        is_in_file(&installed, "") || is_in_file(&installed, "/libiprof-ondemand.so");
    void *program = loads != searched_loads && stays_loaded ? dlopen(NULL, RTLD_LAZY) : NULL;
    if (!program) {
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
            next[i] = look_up(program, i, all[i].name);
        }
        if (next[i]) {
            all[count++] = (struct os_redirection){all[i].name, (uintptr_t)next[i], all[i].to};
        }
    }
    /* The program must not find our message. */
    dlerror();
    dlerror();
    os_redirect_imports(all, count);
}
