#include "client/os/imports.h"

#include "client/os/memory.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT };
#elif defined(__aarch64__)
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT };
#else
enum { CALL_SLOT }; /* the type of no relocation */
#endif

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers. */

struct module {
    const struct os_redirection *redirections, *end;
    uintptr_t base;
    uintptr_t sealed_start, sealed_end; /* what the loader makes read-only, in whole pages */
    uintptr_t dynamic[DT_JMPREL + 1];   /* by tag */
    uintptr_t versions, needs;
    const ElfW(Dyn) * entries;
    const char *file; /* empty for the executable */
};

/* glibc has added the base to most of these, and musl to none. */
static const void *table_at(const struct module *module, uintptr_t address)
{
    return (const void *)(address < module->base ? address + module->base : address);
}

/* Another library's function of that name has a version of its own, or like libiprof's none. */
static bool asks_for_the_systems(const struct module *module, size_t symbol)
{
    const char *names = table_at(module, module->dynamic[DT_STRTAB]);
    const ElfW(Half) *versions = table_at(module, module->versions);
    const char *file = table_at(module, module->needs);
    for (size_t step = module->needs; step; file += step) {
        const ElfW(Verneed) *need = (const void *)file;
        const ElfW(Vernaux) *version = (const void *)(file + need->vn_aux);
        for (size_t left = need->vn_cnt; left > 0; left--) {
            if (version->vna_other == versions[symbol]) {
                const char *name = names + version->vna_name;
                return strncmp(name, "GLIBC_", 6) == 0 || strncmp(name, "CXXABI", 6) == 0;
            }
            version = (const void *)((const char *)version + version->vna_next);
        }
        step = need->vn_next;
    }
    /* The executable looks where `from` was found. A library may look in its own first. */
    if (!*module->file) {
        return true;
    }
    const ElfW(Dyn) *entry = module->entries;
    while (entry->d_tag != DT_NULL &&
           (entry->d_tag != DT_NEEDED || strncmp(names + entry->d_un.d_val, "libiprof", 8) != 0)) {
        entry++;
    }
    return entry->d_tag == DT_NEEDED;
}

/* The program may have opened the page, or the loader may not have sealed it yet. */
static void store(const struct module *module, uintptr_t slot, uintptr_t target)
{
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = slot & -page_bytes;
    bool opens = !os_is_writable((void *)slot);
    if (!opens || (slot >= module->sealed_start && slot < module->sealed_end &&
                   syscall(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE) == 0)) {
        __atomic_store_n((uintptr_t *)slot, target, __ATOMIC_RELEASE);
        if (opens) {
            syscall(SYS_mprotect, page, page_bytes, PROT_READ);
        }
    }
}

/* The loader may be binding the slot. */
__attribute__((no_sanitize("address", "thread"))) static void
redirect_slots(const struct module *module, int tag, int size_tag)
{
    const ElfW(Sym) *symbols = table_at(module, module->dynamic[DT_SYMTAB]);
    const char *names = table_at(module, module->dynamic[DT_STRTAB]);
    const ElfW(Rela) *entry = table_at(module, module->dynamic[tag]);
    for (size_t left = module->dynamic[size_tag] / sizeof *entry; left > 0; left--, entry++) {
        size_t number = ELF64_R_SYM(entry->r_info);
        uintptr_t slot = module->base + entry->r_offset;
        for (const struct os_redirection *wanted = module->redirections;
             number && slot % sizeof slot == 0 && wanted < module->end; wanted++) {
            if (strcmp(names + symbols[number].st_name, wanted->name) != 0) {
                continue;
            }
            uintptr_t bound = *(const volatile uintptr_t *)slot;
            /* Until its first call, it leads to the module's own code, which lies before it. */
            bool is_unbound =
                ELF64_R_TYPE(entry->r_info) == CALL_SLOT && bound - module->base < entry->r_offset;
            /*
             * The module that holds a target calls it through a slot too. And the address of a
             * function can be that of a stub in the executable, whose slot has to lead on.
             */
            uintptr_t own = module->base + symbols[number].st_value;
            if (bound == wanted->from ||
                (is_unbound && own != wanted->from &&
                 (own == wanted->to || asks_for_the_systems(module, number)))) {
                store(module, slot, wanted->to);
            }
        }
    }
}

static int redirect_module(struct dl_phdr_info *info, size_t size, void *blank)
{
    (void)size;
    struct module module = *(const struct module *)blank;
    module.base = info->dlpi_addr;
    module.file = info->dlpi_name;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = module.base + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO) {
            uintptr_t page_mask = -getauxval(AT_PAGESZ);
            module.sealed_start = start & page_mask;
            module.sealed_end = (start + segment->p_memsz) & page_mask;
        }
        module.entries = segment->p_type == PT_DYNAMIC ? (const void *)start : module.entries;
    }
    for (const ElfW(Dyn) *entry = module.entries; entry && entry->d_tag != DT_NULL; entry++) {
        if ((uint64_t)entry->d_tag <= DT_JMPREL) {
            module.dynamic[entry->d_tag] = entry->d_un.d_val;
        }
        module.versions = entry->d_tag == DT_VERSYM ? entry->d_un.d_val : module.versions;
        module.needs = entry->d_tag == DT_VERNEED ? entry->d_un.d_val : module.needs;
    }
    redirect_slots(&module, DT_JMPREL, DT_PLTRELSZ);
    redirect_slots(&module, DT_RELA, DT_RELASZ);
    return 0;
}

/* NOLINTEND(performance-no-int-to-ptr) */

void os_redirect_imports(const struct os_redirection *redirections, size_t count)
{
    if (CALL_SLOT != 0 && count > 0) {
        dl_iterate_phdr(redirect_module,
                        &(struct module){redirections, .end = redirections + count});
    }
}
