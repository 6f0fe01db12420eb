#include "client/ondemand/return_hooks.h"

#if defined(__x86_64__)

#include "client/auto/hooks.h"
#include "client/base/clock.h"
#include "client/os/auto/loader.h"

#define FROM_ASSEMBLY __attribute__((used, no_sanitize("address", "thread"))) static

extern __attribute__((visibility("hidden"))) void enter_at_return(void), exit_at_return(void);

/* x87, SSE, AVX and AVX-512: where arguments and results can be, in at most so many bytes. */
enum { SAVED_PARTS = 0xe7, XSAVE_HEADER = 512, XSAVE_BYTES = 2688 };

__attribute__((used)) static bool has_xsave; /* set before any stub leads here */

static const void *function_around(const unsigned char *hook_return)
{
    struct loaded_file file;
    struct code_range range;
    return os_find_loaded_file(hook_return, &file) &&
                   code_ranges_find(file.unwind_index, hook_return - 1, &range)
               ? range.start
               : hook_return - 1;
}

/* Each gets the address of the hook's return address, and what the usual path has worked out. */

FROM_ASSEMBLY void enter_slowly(void *const *stack)
{
    static const unsigned char POP_R10[] = {0x41, 0x5a};
    const unsigned char *hook_return = *stack++;
    /* A nested function has pushed its static chain. It always comes this way. */
    bool is_nested = hook_return[0] == POP_R10[0] && hook_return[1] == POP_R10[1];
    stack += is_nested;
    uint32_t version = sites_version();
    uint32_t site = hooks_look_up(
        (struct site_key){function_around(hook_return), hook_return, *stack, .is_at_return = true});
    if (!is_nested) {
        sites_remember(site_hash((struct site_key){NULL, hook_return, *stack, true}),
                       site == NO_SITE ? CACHE_LEFT_OUT : (uint64_t)site << KIND_BITS, version);
    }
    if (site != NO_SITE) {
        hooks_record(function_event(EVENT_ENTER, stack, site));
    }
}

/* An exit in a cold part is of no known function. One that was not entered does no harm. */
FROM_ASSEMBLY void exit_slowly(void *const *stack)
{
    uint32_t version = sites_version();
    uint32_t function = sites_find((struct site_key){.function = function_around(*stack)});
    bool is_left_out = function != NO_SITE && sites_is_left_out(function);
    sites_remember(site_hash((struct site_key){.hook_return = *stack}),
                   is_left_out ? CACHE_LEFT_OUT : 0, version);
    if (!is_left_out) {
        hooks_record(function_event(EVENT_EXIT, stack + 1, TAG_AT_RETURN));
    }
}

FROM_ASSEMBLY void put_slowly(void *const *stack, uint64_t stamp, uint64_t body)
{
    (void)stack;
    if (stamp == CLOCK_READ_SYSTEM) {
        hooks_record(body);
    } else {
        hooks_put_slowly(iprof_internal_thread.ring, stamp, body);
    }
}

/* The assembly is outside any function, where it can have frames of its own but no operands. */
#define CONSTANT(name, value) __asm__(".set .L" #name ", %c0" : : "i"(value))
#define WIDE_CONSTANT(name, value)                                                                 \
    __asm__(".set .L" #name ", (%c0 << 32) + (%c1 & 0xffffffff)"                                   \
            :                                                                                      \
            : "i"((int32_t)((value) >> 32)), "i"((int32_t)(value)))

__attribute__((used)) static void define_constants(void)
{
    _Static_assert(CACHE_BITS == 16 && CLOCK_READ_COUNTER < CLOCK_READ_SYSTEM, "as below");
    WIDE_CONSTANT(hook_factor, HOOK_RETURN_FACTOR);
    CONSTANT(return_factor, FUNCTION_RETURN_FACTOR);
    CONSTANT(not_site, ~CACHE_SITE_MASK);
    CONSTANT(left_out, CACHE_LEFT_OUT);
    CONSTANT(entry, EVENT_ENTER);
    CONSTANT(exit, TAG_AT_RETURN << KIND_BITS | EVENT_EXIT);
    CONSTANT(frame_shift, FRAME_SHIFT);
    CONSTANT(read_system, CLOCK_READ_SYSTEM);
    CONSTANT(ring, offsetof(struct thread, ring));
    CONSTANT(deadline, offsetof(struct ring, deadline));
    CONSTANT(cursor, offsetof(struct ring, cursor));
    CONSTANT(events, offsetof(struct ring, writers_events));
    WIDE_CONSTANT(step, CURSOR_STEP);
    CONSTANT(xsave_bytes, XSAVE_BYTES);
    CONSTANT(header, XSAVE_HEADER);
    CONSTANT(parts, SAVED_PARTS);
}

/* ThreadSanitizer would not see the usual path's loads and stores. */
#if LIBRARY_IS_INSTRUMENTED
#define IF_SANITIZED(code) code
#else
#define IF_SANITIZED(code)
#endif

/*
 * The usual path is that of hooks.c and edge.h, in the four registers that it saves. In C, a
 * compiler's flag could make it use others. Any other path saves them all and calls C.
 */
/* clang-format off */
#define PUSH(name) "pushq %" #name "\n.cfi_adjust_cfa_offset 8\n"
#define POP(name) "popq %" #name "\n.cfi_adjust_cfa_offset -8\n"
#define LEAVE                                                                                      \
    ".cfi_remember_state\n" POP(rsi) POP(rdx) POP(rcx) POP(rax) "ret\n.cfi_restore_state\n"
#define BEGIN(name)                                                                                \
    ".p2align 6\n.type " name ", @function\n" name ":\n.cfi_startproc\nendbr64\n"                  \
    PUSH(rax) PUSH(rcx) PUSH(rdx) PUSH(rsi)                                                        \
    IF_SANITIZED("jmp 7f\n")
#define HOOK_RETURN "32(%rsp)"
#define FUNCTION_RETURN "40(%rsp)"

/* From the hash in rcx to the cached value. */
#define RECALL                                                                                     \
    "movzwl %cx, %eax\n"                                                                         \
    "leaq site_cache(%rip), %rdx\n"                                                              \
    "xorq (%rdx,%rax,8), %rcx\n"

/* Records the event whose body, but for its frame, is in rcx. Then come the other paths. */
#define RECORD_AND_END(name, slowly)                                                               \
    "leaq " FUNCTION_RETURN ", %rax\n"                                                            \
    "shlq $.Lframe_shift, %rax\n"                                                                 \
    "addq %rax, %rcx\n"                                                                          \
    "movq iprof_internal_thread@gottpoff(%rip), %rsi\n"                                          \
    "movq %fs:.Lring(%rsi), %rsi\n"                                                           \
    "movq iprof_internal_clock_word@GOTPCREL(%rip), %rax\n"                                      \
    "movq (%rax), %rax\n"                                                                        \
    "cmpq $.Lread_system, %rax\n"                                                                 \
    "ja 2f\n"                                                                                      \
    "je 3f\n"                                                                                      \
    "rdtsc\n"                                                                                      \
    "shlq $32, %rdx\n"                                                                            \
    "orq %rdx, %rax\n"                                                                           \
    "cmpq .Ldeadline(%rsi), %rax\n"                                                            \
    "ja 3f\n"                                                                                      \
    "2: movabsq $.Lstep, %rdx\n"                                                                  \
    "xaddq %rdx, .Lcursor(%rsi)\n"                                                             \
    "testq %rdx, %rdx\n"                                                                         \
    "jns 3f\n"                                                                                     \
    "movl %edx, %edx\n"                                                                          \
    "movq .Levents(%rsi), %rsi\n"                                                              \
    "movq %rax, (%rsi,%rdx)\n"                                                                  \
    "movq %rcx, 8(%rsi,%rdx)\n"                                                                 \
    "4:\n" LEAVE                                                                                   \
    "3: leaq put_slowly(%rip), %rsi\n"                                                           \
    "jmp 6f\n"                                                                                     \
    "5: cmpq $.Lleft_out, %rcx\n"                                                                 \
    "je 4b\n"                                                                                      \
    "7: movq iprof_enabled_@GOTPCREL(%rip), %rax\n"                                              \
    "cmpl $0, (%rax)\n"                                                                           \
    "je 4b\n"                                                                                      \
    "leaq " slowly "(%rip), %rsi\n"                                                              \
    "6: call call_keeping_all\n"                                                                   \
    "jmp 4b\n"                                                                                     \
    ".cfi_endproc\n.size " name ", .-" name "\n"

__asm__(
    ".pushsection .text.iprof_return_hooks, \"ax\", @progbits\n"
    BEGIN("enter_at_return")
    "movabsq $.Lhook_factor, %rcx\n"
    "imulq " HOOK_RETURN ", %rcx\n"
    "imulq $.Lreturn_factor, " FUNCTION_RETURN ", %rax\n"
    "addq %rax, %rcx\n"
    RECALL
    "testq $.Lnot_site, %rcx\n"
    "jnz 5f\n"
    "addq $.Lentry, %rcx\n"
    RECORD_AND_END("enter_at_return", "enter_slowly")

    BEGIN("exit_at_return")
    "cmpl $0, exit_doubts(%rip)\n"
    "je 1f\n"
    "movabsq $.Lhook_factor, %rcx\n"
    "imulq " HOOK_RETURN ", %rcx\n"
    RECALL
    "jnz 5f\n"
    "1: movl $.Lexit, %ecx\n"
    RECORD_AND_END("exit_at_return", "exit_slowly")

    /* Calls rsi with the place of the hook's return address, rax and rcx. */
    ".type call_keeping_all, @function\n"
    "call_keeping_all:\n.cfi_startproc\n"
    PUSH(rbp)
    ".cfi_offset %rbp, -16\n"
    "movq %rsp, %rbp\n"
    ".cfi_def_cfa_register %rbp\n"
    "pushq %rdi\npushq %r8\npushq %r9\npushq %r10\npushq %r11\n"
    "movq %rsi, %r11\n"
    "movq %rax, %rsi\n"
    "subq $.Lxsave_bytes, %rsp\n"
    "andq $-64, %rsp\n"
    "xorl %edx, %edx\n"
    ".irp word, 0, 8, 16, 24, 32, 40, 48, 56\nmovq %rdx, .Lheader+\\word(%rsp)\n.endr\n"
    "movl $.Lparts, %eax\n"
    "cmpb $0, has_xsave(%rip)\n"
    "je 1f\n"
    "xsave64 (%rsp)\n"
    "jmp 2f\n"
    "1: fxsave64 (%rsp)\n"
    "2: leaq 48(%rbp), %rdi\n"
    "movq %rcx, %rdx\n"
    "call *%r11\n"
    "xorl %edx, %edx\n"
    "movl $.Lparts, %eax\n"
    "cmpb $0, has_xsave(%rip)\n"
    "je 1f\n"
    "xrstor64 (%rsp)\n"
    "jmp 2f\n"
    "1: fxrstor64 (%rsp)\n"
    "2: leaq -40(%rbp), %rsp\n"
    "popq %r11\npopq %r10\npopq %r9\npopq %r8\npopq %rdi\npopq %rbp\n"
    ".cfi_def_cfa %rsp, 8\n"
    "ret\n"
    ".cfi_endproc\n.size call_keeping_all, .-call_keeping_all\n"
    ".popsection\n");
/* clang-format on */

void return_hooks_offer(struct stub_targets *targets)
{
    static bool has_asked; /* the loader runs one constructor at a time */
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (!has_asked) {
        has_xsave = __get_cpuid(1, &a, &b, &c, &d) && (c & bit_OSXSAVE);
        has_asked = true;
    }
    targets->enter_at_return = enter_at_return;
    targets->exit_at_return = exit_at_return;
}

#else

void return_hooks_offer(struct stub_targets *targets)
{
    (void)targets;
}

#endif
