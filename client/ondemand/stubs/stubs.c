/* What is linked into each module that is built for functions on demand. All of it is hidden. */
#include "client/base/cpu.h"
#include "client/ondemand/module.h"
#include "client/os/auto/jump.h"
#include "client/os/stack_pointer.h"

#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN struct stub_targets iprof_stub_targets;
_Static_assert(offsetof(struct stub_targets, exit_at_return) == 24, "the stubs have the offsets");

#define LABEL(name) ".globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n"
#define STUB(name, offset)                                                                         \
    ".p2align 4\n" LABEL(name) ".cfi_startproc\n" PASS_ON(                                         \
        "iprof_stub_targets+" #offset) ".cfi_endproc\n.size " name ", .-" name "\n"

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the compilers and the linker choose these names. */
HIDDEN void __cyg_profile_func_enter(void *function, void *function_return);
HIDDEN void __cyg_profile_func_exit(void *function, void *function_return);
HIDDEN extern const char iprof_stub_return[];

#if defined(__x86_64__)

/* Before a tail call any register can be in use. */
#define PASS_ON(target) "cmpq $0, " target "(%rip)\nje iprof_stub_return\njmp *" target "(%rip)\n"
#define GCC_STUBS STUB("__fentry__", 16) STUB("__return__", 24)

HIDDEN extern const char __fentry__[], __return__[];
static const struct hook_addresses stubs = {{CODE_OF(__cyg_profile_func_enter), __fentry__},
                                            {CODE_OF(__cyg_profile_func_exit), __return__},
                                            .a_return = iprof_stub_return};

#else

#define PASS_ON(target)                                                                            \
    "adrp x16, " target "\nldr x16, [x16, :lo12:" target "]\n"                                     \
    "cbz x16, iprof_stub_return\nbr x16\n"
#define GCC_STUBS ""

static const struct hook_addresses stubs = {{CODE_OF(__cyg_profile_func_enter)},
                                            {CODE_OF(__cyg_profile_func_exit)},
                                            .a_return = iprof_stub_return};

#endif

/* clang-format off */
__asm__(".pushsection .text\n"
        STUB("__cyg_profile_func_enter", 0)
        STUB("__cyg_profile_func_exit", 8)
        GCC_STUBS
        LABEL("iprof_stub_return") "ret\n"
        ".popsection\n");
/* clang-format on */

/*
 * The linker's --wrap sends jumps and catches here. The functions that they leave have no exit, and
 * with most others off, the next event could be long in coming. Unlike detours_watch, this also
 * works where the C or C++ library is linked statically.
 */
static void land(const void *stack)
{
    if (iprof_stub_targets.land) {
        iprof_stub_targets.land(stack);
    }
}

/*
 * Not hidden: where a library refers to the real function without a version, as under a sanitizer,
 * the linker wraps that reference too, and would then refuse to link a program with the library.
 */
#define WRAPPER __attribute__((visibility("protected")))

#define WRAP_JUMP(name)                                                                            \
    _Noreturn void __real_##name(struct __jmp_buf_tag *place, int value);                          \
    WRAPPER _Noreturn void __wrap_##name(struct __jmp_buf_tag *place, int value);                  \
    __attribute__((weak)) void __wrap_##name(struct __jmp_buf_tag *place, int value)               \
    {                                                                                              \
        land(os_stack_after_jump(place));                                                          \
        __real_##name(place, value);                                                               \
    }

WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)

/* Weak, as a C program has none. */
__attribute__((weak, visibility("default"))) void *__real___cxa_begin_catch(void *exception);
WRAPPER void *__wrap___cxa_begin_catch(void *exception);

__attribute__((weak)) void *__wrap___cxa_begin_catch(void *exception)
{
    land(CALLERS_STACK);
    return __real___cxa_begin_catch(exception);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static uint32_t module;

/* After those of a static libiprof, and before the module's own. */
__attribute__((constructor(104))) static void on_load(void)
{
    module = iprof_internal_add_module(IPROF_RELEASE, &stubs, &iprof_stub_targets);
}

__attribute__((destructor(104))) static void on_unload(void)
{
    iprof_internal_remove_module(module);
}
