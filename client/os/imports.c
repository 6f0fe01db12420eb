#include "client/os/imports.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { KNOWS_SLOTS = 1, CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
enum { KNOWS_SLOTS = 1, CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { KNOWS_SLOTS = 0, CALL_SLOT, ADDRESS_SLOT };
#endif

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers. */

struct module {
    uintptr_t base;
    uintptr_t sealed_start, sealed_end; /* what the loader has made read-only, in whole pages */
    uintptr_t dynamic[DT_JMPREL + 1];   /* by tag */
};

/* glibc has added the base to these, and musl has not. */
static const void *table_of(const struct module *module, int tag)
{
    uintptr_t address = module->dynamic[tag];
    return (const void *)(address < module->base ? address + module->base : address);
}

static void store(const struct module *module, uintptr_t slot, uintptr_t target)
{
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = slot & -page_bytes;
    bool is_sealed = slot >= module->sealed_start && slot < module->sealed_end;
    if (!is_sealed || syscall(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE) == 0) {
        __atomic_store_n((uintptr_t *)slot, target, __ATOMIC_RELEASE);
        if (is_sealed) {
            syscall(SYS_mprotect, page, page_bytes, PROT_READ);
        }
    }
}

static void redirect_slots(const struct module *module, int tag, int size_tag,
                           const struct os_redirections *redirections)
{
    const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    const ElfW(Rela) *slot = table_of(module, tag);
    for (size_t left = module->dynamic[size_tag] / sizeof *slot; left > 0; left--, slot++) {
        uint64_t type = ELF64_R_TYPE(slot->r_info);
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(slot->r_info)];
        for (size_t i = 0; (type == CALL_SLOT || type == ADDRESS_SLOT) && i < redirections->count;
             i++) {
            /* The module that holds a target calls it through a slot too. */
            uintptr_t target = redirections->targets[i];
            if (target &&
                (symbol->st_shndx == SHN_UNDEF || module->base + symbol->st_value == target) &&
                strcmp(names + symbol->st_name, redirections->names[i]) == 0) {
                store(module, module->base + slot->r_offset, target);
            }
        }
    }
}

static int redirect_module(struct dl_phdr_info *info, size_t size, void *redirections)
{
    (void)size;
    struct module module = {.base = info->dlpi_addr};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = module.base + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO) {
            uintptr_t page_mask = -getauxval(AT_PAGESZ);
            module.sealed_start = start & page_mask;
            module.sealed_end = (start + segment->p_memsz) & page_mask;
        }
        for (const ElfW(Dyn) *entry = (const void *)start;
             segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            if ((uint64_t)entry->d_tag <= DT_JMPREL) {
                module.dynamic[entry->d_tag] = entry->d_un.d_val;
            }
        }
    }
    redirect_slots(&module, DT_JMPREL, DT_PLTRELSZ, redirections);
    redirect_slots(&module, DT_RELA, DT_RELASZ, redirections);
    return 0;
}

/* NOLINTEND(performance-no-int-to-ptr) */

void os_redirect_imports(struct os_redirections *redirections)
{
    if (KNOWS_SLOTS) {
        dl_iterate_phdr(redirect_module, redirections);
    }
}
