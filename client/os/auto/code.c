#include "client/os/auto/code.h"

#include "client/os/memory.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if defined(__aarch64__)
/* Returns 2 for the file with that code if its branch targets are guarded, and 1 if not. */
static int look_for_guard(struct dl_phdr_info *file, size_t size, void *code)
{
    enum { TYPE_WORD = 4, VALUE_WORD = 6 }; /* of the first property, after the note's head */
    bool has_code = false, is_guarded = false;
    (void)size;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++) {
        uintptr_t start = file->dlpi_addr + part->p_vaddr;
        const uint32_t *note = (const uint32_t *)start; /* NOLINT(performance-no-int-to-ptr) */
        has_code |= part->p_type == PT_LOAD && (uintptr_t)code - start < part->p_memsz;
        is_guarded |= part->p_type == PT_GNU_PROPERTY &&
                      part->p_memsz > VALUE_WORD * sizeof *note &&
                      note[TYPE_WORD] == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
                      (note[VALUE_WORD] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI);
    }
    return has_code ? 1 + is_guarded : 0;
}
#endif

static int rights_of_code(void *code)
{
#if defined(__aarch64__)
    if ((getauxval(AT_HWCAP2) & HWCAP2_BTI) && dl_iterate_phdr(look_for_guard, code) == 2) {
        return PROT_READ | PROT_EXEC | PROT_BTI;
    }
#endif
    (void)code;
    return PROT_READ | PROT_EXEC;
}

/* Code is no data of the program's, and other threads only fetch it. */
__attribute__((no_sanitize("address", "thread"))) static void
store(const struct code_change *change)
{
    volatile code_unit *at = change->at;
    if (*at == change->from) {
        *at = change->to;
        __builtin___clear_cache((char *)change->at, (char *)(change->at + 1));
    }
}

static char *page_of(const struct code_change *change, size_t page_bytes)
{
    return (char *)change->at - (uintptr_t)change->at % page_bytes;
}

size_t os_change_code(const struct code_change *changes, size_t count)
{
    enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE: one call in place of a fault a page */
    int saved_errno = errno;
    size_t page_bytes = getauxval(AT_PAGESZ);
    int rights = count > 0 ? rights_of_code(changes->at) : 0;
    size_t done = 0;
    while (done < count) {
        /* Pages side by side that each have a change are opened together, and never any other. */
        char *start = page_of(changes + done, page_bytes), *end = start + page_bytes;
        bool opens = !os_is_writable(start); /* a program that patches itself may have made it so */
        size_t last = done;
        for (; last < count; last++) {
            char *page = page_of(changes + last, page_bytes);
            if (page == end && opens && !os_is_writable(page)) {
                end += page_bytes;
            } else if (page < start || page >= end) {
                break;
            }
        }
        size_t size = (size_t)(end - start);
        if (opens && mprotect(start, size, rights | PROT_WRITE) != 0) {
            break;
        }
        if (size > page_bytes) {
            madvise(start, size, POPULATE_WRITE);
        }
        for (; done < last; done++) {
            store(changes + done);
        }
        /* This also interrupts the cores that run the program, which then fetch the new code. */
        if (opens) {
            mprotect(start, size, rights);
        }
    }
    errno = saved_errno;
    return done;
}
