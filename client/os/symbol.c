#include "client/os/symbol.h"

#include "client/os/file.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SYMBOLS_AT_ONCE = 128 };

struct search {
    uintptr_t address;
    struct os_symbol *symbol;
    int fd;
};

static int open_to_read(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Not through a mapping, where a file that shrinks would end the program. */
static size_t read_at(int fd, void *out, size_t size, uint64_t offset)
{
    memset(out, 0, size);
    long count = syscall(SYS_pread64, fd, out, size, offset);
    return count > 0 ? (size_t)count : 0;
}

static int open_if_it_holds(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            bool is_program = (uintptr_t)module->dlpi_phdr == getauxval(AT_PHDR);
            const char *slash = strrchr(module->dlpi_name, '/');
            search->symbol->start = module->dlpi_addr;
            snprintf(search->symbol->name, sizeof search->symbol->name, "%s",
                     is_program ? "program"
                     : slash    ? slash + 1
                                : module->dlpi_name);
            search->fd = open_to_read(is_program ? "/proc/thread-self/exe" : module->dlpi_name);
            return 1;
        }
    }
    return 0;
}

static void search_table(const struct search *search, const ElfW(Shdr) * table, uint64_t names_at)
{
    struct os_symbol *symbol = search->symbol;
    ElfW(Sym) entries[SYMBOLS_AT_ONCE];
    for (uint64_t done = 0, size = 1; size > 0 && done < table->sh_size; done += sizeof entries) {
        uint64_t left = table->sh_size - done;
        size = read_at(search->fd, entries, left < sizeof entries ? left : sizeof entries,
                       table->sh_offset + done);
        for (const ElfW(Sym) *entry = entries; entry < entries + size / sizeof *entry; entry++) {
            unsigned type = ELF64_ST_TYPE(entry->st_info);
            if ((type == STT_OBJECT || type == STT_FUNC) && entry->st_shndx != SHN_UNDEF &&
                search->address - symbol->start - entry->st_value < entry->st_size) {
                symbol->start += entry->st_value;
                symbol->size = entry->st_size;
                read_at(search->fd, symbol->name, sizeof symbol->name, names_at + entry->st_name);
                symbol->name[sizeof symbol->name - 1] = '\0';
                return;
            }
        }
    }
}

bool os_symbol_at(uintptr_t address, struct os_symbol *symbol)
{
    struct search search = {address, symbol, -1};
    symbol->size = 0;
    if (!dl_iterate_phdr(open_if_it_holds, &search)) {
        return false;
    }
    ElfW(Ehdr) head;
    ElfW(Shdr) table, names;
    read_at(search.fd, &head, sizeof head, 0);
    for (size_t i = 0; i < head.e_shnum && symbol->size == 0; i++) {
        read_at(search.fd, &table, sizeof table, head.e_shoff + i * sizeof table);
        if (table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) {
            read_at(search.fd, &names, sizeof names, head.e_shoff + table.sh_link * sizeof names);
            search_table(&search, &table, names.sh_offset);
        }
    }
    if (search.fd >= 0) {
        os_close(search.fd);
    }
    return true;
}

bool os_peek(uintptr_t address, uint32_t *word)
{
    int fd = open_to_read("/proc/thread-self/mem");
    if (fd < 0) {
        return false;
    }
    bool is_read = read_at(fd, word, sizeof *word, address) == sizeof *word;
    os_close(fd);
    return is_read;
}
