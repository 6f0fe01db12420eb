#include "client/symbols/zstd_sections.h"

#include "client/os/auto/loader.h"
#include "client/os/memory.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { COMPRESSED_WITH_ZSTD = 2, SECTION_ALIGNMENT = 64 };

typedef size_t decompressor(void *to, size_t capacity, const void *from, size_t size);

struct file {
    char *bytes;
    size_t size;
    ElfW(Ehdr) head;
};

static bool holds(const struct file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

static bool is_zstd(const struct file *file, size_t number, ElfW(Shdr) * section, ElfW(Chdr) * head)
{
    memcpy(section, file->bytes + file->head.e_shoff + number * sizeof *section, sizeof *section);
    if (!(section->sh_flags & SHF_COMPRESSED) || section->sh_size < sizeof *head ||
        !holds(file, section->sh_offset, section->sh_size)) {
        return false;
    }
    memcpy(head, file->bytes + section->sh_offset, sizeof *head);
    return head->ch_type == COMPRESSED_WITH_ZSTD;
}

/* Returns the size that the copy then has. A section that is damaged stays as it was. */
static uint64_t append_plain(const struct file *file, size_t number, int copy, uint64_t copy_size)
{
    /* Loaded, not linked, as few programs need it. */
    static decompressor *decompress;
    if (!decompress) {
        *(void **)&decompress = os_loaded_function("libzstd.so.1", "ZSTD_decompress");
    }
    ElfW(Shdr) section;
    ElfW(Chdr) head;
    char *plain =
        decompress && is_zstd(file, number, &section, &head) ? malloc(head.ch_size) : NULL;
    if (plain && decompress(plain, head.ch_size, file->bytes + section.sh_offset + sizeof head,
                            section.sh_size - sizeof head) == head.ch_size) {
        section.sh_flags &= ~(ElfW(Word))SHF_COMPRESSED;
        section.sh_offset = copy_size + -copy_size % SECTION_ALIGNMENT;
        section.sh_size = head.ch_size;
        section.sh_addralign = head.ch_addralign;
        if (os_write_code_file(copy, section.sh_offset, plain, section.sh_size) &&
            os_write_code_file(copy, file->head.e_shoff + number * sizeof section, &section,
                               sizeof section)) {
            copy_size = section.sh_offset + section.sh_size;
        }
    }
    free(plain);
    return copy_size;
}

static bool has_any(struct file *file)
{
    ElfW(Shdr) section;
    ElfW(Chdr) head;
    if (!holds(file, 0, sizeof file->head)) {
        return false;
    }
    memcpy(&file->head, file->bytes, sizeof file->head);
    bool has_table = file->head.e_shentsize == sizeof section &&
                     holds(file, file->head.e_shoff, file->head.e_shnum * sizeof section);
    for (size_t number = 0; has_table && number < file->head.e_shnum; number++) {
        if (is_zstd(file, number, &section, &head)) {
            return true;
        }
    }
    return false;
}

int zstd_sections_expand(const char *path)
{
    struct file file = {0};
    file.bytes = os_map_code_file(path, &file.size);
    int copy = file.bytes && has_any(&file) ? os_create_code_file() : -1;
    uint64_t size = copy >= 0 && os_write_code_file(copy, 0, file.bytes, file.size) ? file.size : 0;
    for (size_t number = 0; size > 0 && number < file.head.e_shnum; number++) {
        size = append_plain(&file, number, copy, size);
    }
    if (file.bytes) {
        os_unmap(file.bytes, file.size);
    }
    if (copy >= 0 && size <= file.size) {
        os_close_code_file(copy);
        return -1;
    }
    return copy;
}
