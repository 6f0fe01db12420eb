#include "client/os/memory.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_PAGE_BYTES = 4096 };

void *os_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

bool *os_map_fork_witness(void)
{
    enum { WIPE_ON_FORK = 18 }; /* MADV_WIPEONFORK, which Linux has from 4.14 */
    bool *witness = os_map(sizeof *witness);
    if (witness) {
        *witness = true;
        madvise(witness, sizeof *witness, WIPE_ON_FORK);
    }
    return witness;
}

void os_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

void os_discard(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

void os_prefault(void *pages, size_t size)
{
    enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, which Linux has from 5.14 */
    size_t before = (uintptr_t)pages % (size_t)sysconf(_SC_PAGESIZE);
    if (madvise((char *)pages - before, before + size, POPULATE_WRITE) == 0) {
        return;
    }
    volatile _Atomic uint64_t *words = pages;
    size_t count = size / sizeof *words;
    for (size_t i = 0; i < count; i += SMALLEST_PAGE_BYTES / sizeof *words) {
        atomic_fetch_add_explicit(&words[i], 0, memory_order_relaxed);
    }
    atomic_fetch_add_explicit(&words[count - 1], 0, memory_order_relaxed);
}

/* Page by page, to stop at a gap: asking the loader for the file's bounds would take its lock. */
static void prefault_around(uintptr_t address, uintptr_t reach)
{
    enum { POPULATE_READ = 22 }; /* MADV_POPULATE_READ */
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t first = address - address % size;
    while (first + reach > address &&
           syscall(SYS_madvise, first - size, size, POPULATE_READ) == 0) {
        first -= size;
    }
    /* Upwards, the kernel stops at a gap by itself. */
    syscall(SYS_madvise, first, address + reach - first, POPULATE_READ);
}

/* A static link puts hot code, cold code and constants each among the program's own. */
__attribute__((cold)) void os_prefault_code(void)
{
    enum { CLIENT_BYTES = 256 << 10, FUNCTION_BYTES = 8 << 10 }; /* more than either has */
    static const char constant = 1;
    prefault_around((uintptr_t)os_map, CLIENT_BYTES);
    prefault_around((uintptr_t)os_prefault_code, CLIENT_BYTES);
    prefault_around((uintptr_t)&constant, CLIENT_BYTES);
    prefault_around((uintptr_t)memcmp, FUNCTION_BYTES);
    prefault_around((uintptr_t)memcpy, FUNCTION_BYTES);
    prefault_around((uintptr_t)memset, FUNCTION_BYTES);
    prefault_around((uintptr_t)strlen, FUNCTION_BYTES);
    prefault_around((uintptr_t)strnlen, FUNCTION_BYTES);
}

/*
 * The kernel ors 0 into the word, or fails. For a shared futex it looks the page up first, which is
 * cheaper than the fault that a private one takes.
 */
bool os_is_writable(void *word)
{
    enum { WAKE_AND_OPERATE = 5, OR_ZERO = 2 << 28 }; /* FUTEX_WAKE_OP and FUTEX_OP_OR */
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, WAKE_AND_OPERATE, 0, NULL, word, OR_ZERO) >= 0;
}

void os_use_large_pages(void *pages, size_t size)
{
    if (size >= 2 << 20) {
        madvise(pages, size, MADV_HUGEPAGE);
    }
}

/*
 * It copies, since neither valgrind nor a program's ThreadSanitizer follows mremap. The old pages
 * go step by step, so that a large table is never resident twice.
 */
void *os_resize(void *pages, size_t old_size, size_t new_size)
{
    enum { STEP_BYTES = 1 << 20 };
    if (old_size > 0 && old_size < new_size && new_size <= SMALLEST_PAGE_BYTES) {
        return pages;
    }
    char *target = new_size ? os_map(new_size) : NULL;
    if (!target && new_size) {
        return NULL;
    }
    size_t kept = old_size < new_size ? old_size : new_size;
    for (size_t at = 0; at < kept; at += STEP_BYTES) {
        size_t step = kept - at < STEP_BYTES ? kept - at : STEP_BYTES;
        memcpy(target + at, (char *)pages + at, step);
        if (step == STEP_BYTES) {
            os_discard((char *)pages + at, step);
        }
    }
    if (pages) {
        os_unmap(pages, old_size);
    }
    return target;
}
