/*
 * The stack is searched for the marks of a signal or of the allocator. That is rarely needed: only
 * where a signal could be under way, or the program has an allocator of its own. An unwinder is
 * exact, but may take locks or meet a fiber's stack, so it only checks what the search suspects.
 */
#include "client/os/reentry.h"

#include "client/os/sanitizer.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

enum {
    SEARCHED_BYTES = 128 << 10,
    PIECE_BYTES = 1024,
    PIECE_WORDS = PIECE_BYTES / sizeof(uintptr_t),
    SIGNAL_MARK_WORDS = 6,
    ALLOCATOR_ENTRIES = 6,
};

static struct {
    uintptr_t start, size;
} allocator_code[ALLOCATOR_ENTRIES];
static bool has_own_allocator;

static bool returns_into_allocator(uintptr_t word)
{
    for (size_t i = 0; i < ALLOCATOR_ENTRIES; i++) {
        if (word - allocator_code[i].start - 1 < allocator_code[i].size) {
            return true;
        }
    }
    return false;
}

/* Not where its addresses are only stubs, as they can be in a program that is not PIE. */
static bool knows_allocator_code(void)
{
    return allocator_code[0].size > 0 || allocator_code[1].size > 0;
}

#ifdef __GLIBC__
/* NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*): the C library's name for its own. */
void *__libc_calloc(size_t, size_t) __attribute__((weak, visibility("default")));

static void *module_of(uintptr_t code)
{
    Dl_info info;
    void *module = NULL;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    dladdr1((void *)code, &info, &module, RTLD_DL_LINKMAP);
    return module;
}

/* Loaded only beside an allocator of the program's own, so that no other program pays for it. */
static struct {
    __typeof__(_Unwind_Backtrace) *walk;
    __typeof__(_Unwind_GetIP) *address_of;
} unwinder;

static void load_unwinder(void)
{
    void *library = dlopen("libgcc_s.so.1", RTLD_NOW);
    if (library) {
        *(void **)&unwinder.walk = dlsym(library, "_Unwind_Backtrace");
        *(void **)&unwinder.address_of = dlsym(library, "_Unwind_GetIP");
    }
}

bool os_find_allocator(void)
{
    const uintptr_t entries[ALLOCATOR_ENTRIES] = {
        (uintptr_t)malloc, (uintptr_t)calloc,         (uintptr_t)realloc,
        (uintptr_t)free,   (uintptr_t)posix_memalign, (uintptr_t)aligned_alloc};
    /* tcmalloc and mimalloc take the C library's other name too. */
    has_own_allocator = calloc != __libc_calloc ||
                        module_of((uintptr_t)calloc) != module_of((uintptr_t)sigaltstack);
    for (size_t i = 0; has_own_allocator && i < ALLOCATOR_ENTRIES; i++) {
        Dl_info info;
        const ElfW(Sym) *symbol = NULL;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        if (dladdr1((void *)entries[i], &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
            allocator_code[i].start = entries[i];
            allocator_code[i].size = symbol->st_size;
        }
    }
    if (knows_allocator_code()) {
        load_unwinder();
    }
    return has_own_allocator;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *last_address)
{
    *(uintptr_t *)last_address = unwinder.address_of(frame);
    return returns_into_allocator(unwinder.address_of(frame)) ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* An earlier call leaves its addresses behind. Only a walk that gets past the last frame sees 0. */
static bool has_left_allocator(void)
{
    uintptr_t last_address = 1;
    if (unwinder.walk) {
        unwinder.walk(visit_frame, &last_address);
    }
    return last_address == 0;
}
#else
/* musl starts a thread without the allocator. */
bool os_find_allocator(void)
{
    return false;
}

static bool has_left_allocator(void)
{
    return true;
}
#endif

/* Whether `words`, copied from `address`, are in the state that the kernel saves for a handler. */
static bool is_signal_mark(const uintptr_t words[static SIGNAL_MARK_WORDS], uintptr_t address)
{
#if defined(__x86_64__)
    /* The code segment, and five words on, a pointer to the vector registers just above. */
    return (uint16_t)words[0] == 0x33 && words[5] - address < 1024 && words[5] % 16 == 0;
#else
    /* The magic number and the size of aarch64's record of the vector registers. */
    return address % 16 == 0 && words[0] == UINT64_C(0x21046508001);
#endif
}

/* A handler runs with its signal blocked, unless it was installed otherwise. */
static bool may_be_in_handler(const sigset_t *blocked, bool counts_faults)
{
    for (int number = 1; number < NSIG; number++) {
        if (!counts_faults && (number == SIGSEGV || number == SIGBUS || number == SIGFPE)) {
            continue;
        }
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        bool has_handler = (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) ||
                           ((unsigned)action.sa_flags & SA_RESETHAND);
        if (has_handler && (sigismember(blocked, number) == 1 || (action.sa_flags & SA_NODEFER))) {
            return true;
        }
    }
    return false;
}

/* Through the kernel, which knows where the stack ends. */
static bool copy_words(void *out, uintptr_t address)
{
    /* A read stops only between parts, and a piece lies within one page. */
    char *start = (char *)address; /* NOLINT(performance-no-int-to-ptr) */
    struct iovec from[] = {{start, PIECE_BYTES},
                           {start + PIECE_BYTES, SIGNAL_MARK_WORDS * sizeof(uintptr_t)}};
    struct iovec to = {out, from[0].iov_len + from[1].iov_len};
    return syscall(SYS_process_vm_readv, os_thread_id(), &to, 1, from, 2, 0) > 0;
}

__attribute__((noinline)) static bool stack_is_clear(uintptr_t bottom, bool seeks_signal)
{
    uintptr_t first = bottom - bottom % PIECE_BYTES;
    bool suspects_allocator = false;
    for (uintptr_t piece = first; piece < first + SEARCHED_BYTES; piece += PIECE_BYTES) {
        uintptr_t words[PIECE_WORDS + SIGNAL_MARK_WORDS] = {0};
        if (!copy_words(words, piece)) {
            if (piece == first) {
                /* A sandbox refuses the copy. */
                return !seeks_signal && (!knows_allocator_code() || has_left_allocator());
            }
            break;
        }
        for (size_t i = piece == first ? (bottom - first) / sizeof *words : 0; i < PIECE_WORDS;
             i++) {
            if (seeks_signal && is_signal_mark(&words[i], piece + i * sizeof *words)) {
                return false;
            }
            suspects_allocator |= returns_into_allocator(words[i]);
        }
    }
    return !suspects_allocator || has_left_allocator();
}

bool os_is_on_small_stack(size_t bytes)
{
    stack_t stack = {0};
    return sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK) && stack.ss_size < bytes;
}

bool os_may_allocate(const struct os_interruptions *programs)
{
    bool seeks_signal = may_be_in_handler(&programs->blocked_signals, true);
    /*
     * ThreadSanitizer puts handlers off, and then calls them with no mark on the stack. It never
     * puts off those of faults, and has its own for them in every program.
     */
    if (sanitizer_watches_threads() && may_be_in_handler(&programs->blocked_signals, false)) {
        return false;
    }
    return !(seeks_signal || has_own_allocator) ||
           stack_is_clear((uintptr_t)(programs + 1), seeks_signal);
}
