#include "client/symbols/image.h"

#include "client/base/array.h"
#include "client/base/cpu.h"
#include "client/symbols/zstd_sections.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct image *images;

/* By build id, or beside the file. libdw's standard search would also ask debuginfod servers. */
static int find_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word crc, char **found)
{
    int fd = dwfl_build_id_find_debuginfo(module, user_data, name, base, path, link, crc, found);
    if (fd >= 0 || !link || !path) {
        return fd;
    }
    char beside[PATH_MAX];
    int folder = *link == '/' ? 0 : (int)(basename(path) - path);
    snprintf(beside, sizeof beside, "%.*s%s", folder, path, link);
    fd = os_open_code_file(beside, NULL);
    /* The link to a file that several modules share has no checksum. */
    if (fd >= 0 && crc != 0 && os_code_file_checksum(fd) != crc) {
        os_close_code_file(fd);
        return -1;
    }
    *found = fd >= 0 ? strdup(beside) : NULL;
    return fd;
}

/* Of several names for one address the last is used, so a global one, and then a short one. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->address != b->address) {
        return a->address < b->address ? -1 : 1;
    }
    int order = (a->binding != STB_LOCAL) - (b->binding != STB_LOCAL);
    order = order ? order : (int)strlen(b->name) - (int)strlen(a->name);
    return order ? order : strcmp(b->name, a->name);
}

/* libdw's own look-up goes through the whole table for each address. */
static void index_symbols(struct image *image)
{
    int count = dwfl_module_getsymtab(image->module);
    Dwarf_Addr bias = 0;
    dwfl_module_getelf(image->module, &bias);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(image->module, i, &entry, &address, NULL, NULL, NULL);
        if (name && *name && GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_value != 0) {
            struct symbol symbol = {address - bias, entry.st_size, name,
                                    GELF_ST_BIND(entry.st_info), entry.st_shndx == SHN_UNDEF};
            buffer_append(&image->symbols, &symbol, sizeof symbol);
        }
    }
    if (image->symbols.size > 0) {
        qsort(image->symbols.data, COUNT(struct symbol, image->symbols), sizeof(struct symbol),
              compare_symbols);
    }
}

static Dwfl_Module *load(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    char name[PATH_MAX];
    int fd = os_open_code_file(path, name);
    Dwfl *session = fd >= 0 ? dwfl_begin(&callbacks) : NULL;
    Dwfl_Module *module = session ? dwfl_report_elf(session, name, name, fd, 0, true) : NULL;
    if (module) {
        dwfl_report_end(session, NULL, NULL);
    } else if (fd >= 0) {
        dwfl_end(session);
        os_close_code_file(fd);
    }
    return module;
}

struct image *image_open(const char *path)
{
    struct file_version file;
    if (!os_file_version(path, &file)) {
        return NULL;
    }
    for (struct image *image = images; image; image = image->next) {
        if (memcmp(&image->file, &file, sizeof file) == 0) {
            return image;
        }
    }
    struct image *image = malloc(sizeof *image + strlen(path) + 1);
    Dwfl_Module *module = image ? load(path) : NULL;
    if (!module) {
        free(image);
        return NULL;
    }
    *image = (struct image){.next = images, .file = file, .module = module};
    image->path = memcpy(image + 1, path, strlen(path) + 1);
    index_symbols(image);
    return images = image;
}

void images_abandon(void)
{
    images = NULL;
}

const struct symbol *image_symbol(const struct image *image, uint64_t address)
{
    const struct symbol *symbols = ITEMS(struct symbol, image->symbols);
    size_t count = count_starting_by(&image->symbols, sizeof *symbols, address);
    const struct symbol *last = count > 0 ? &symbols[count - 1] : NULL;
    return last && (address == last->address || address - last->address < last->size) ? last : NULL;
}

const struct symbol *image_export(const struct image *image, const char *name)
{
    size_t length = strcspn(name, "@");
    for (size_t i = 0; i < COUNT(struct symbol, image->symbols); i++) {
        const struct symbol *symbol = ITEMS(struct symbol, image->symbols) + i;
        if (symbol->binding != STB_LOCAL && !symbol->is_imported &&
            strncmp(symbol->name, name, length) == 0 && strchr("@", symbol->name[length])) {
            return symbol;
        }
    }
    return NULL;
}

static uint32_t bytes_above_return(Dwarf_Frame *frame)
{
    Dwarf_Op room[3];
    Dwarf_Op *rule = NULL;
    size_t steps = 0;
    int column = dwarf_frame_info(frame, NULL, NULL, NULL);
    bool is_saved = dwarf_frame_register(frame, column, room, &rule, &steps) == 0 && steps == 2 &&
                    rule[0].atom == DW_OP_call_frame_cfa && rule[1].atom == DW_OP_plus_uconst &&
                    (int64_t)rule[1].number < 0;
    return is_saved ? (uint32_t)(-rule[1].number - sizeof(void *)) : 0;
}

struct frame_shape image_frame_shape(const struct image *image, uint64_t address)
{
    Dwarf_Addr bias = 0;
    Dwarf_CFI *tables = dwfl_module_eh_cfi(image->module, &bias);
    Dwarf_Frame *frame = NULL;
    if (!tables || dwarf_cfi_addrframe(tables, address, &frame) != 0) {
        return (struct frame_shape){0};
    }
    Dwarf_Op *rule = NULL;
    size_t steps = 0;
    bool is_fixed = dwarf_frame_cfa(frame, &rule, &steps) == 0 && steps == 1 &&
                    rule->atom == DW_OP_bregx && rule->number == CPU_DWARF_STACK_POINTER;
    struct frame_shape shape = {is_fixed ? (uint32_t)rule->number2 : 0, bytes_above_return(frame)};
    free(frame);
    return shape;
}

static Dwarf *open_debug_information(const struct image *image)
{
    Dwarf_Addr bias = 0;
    Dwarf *found = dwfl_module_getdwarf(image->module, &bias);
    const char *path = NULL;
    struct file_version file;
    dwfl_module_info(image->module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
    if (!path && os_file_version(image->path, &file) &&
        memcmp(&image->file, &file, sizeof file) == 0) {
        path = image->path;
    }
    int copy = path ? zstd_sections_expand(path) : -1;
    if (copy >= 0) {
        found = dwarf_begin(copy, DWARF_C_READ); /* which maps it */
        os_close_code_file(copy);
    }
    return found;
}

struct scopes *image_scopes(struct image *image, void (*show_life)(void))
{
    if (!image->has_scopes) {
        image->has_scopes = true;
        scopes_init(&image->scopes, open_debug_information(image), show_life);
    }
    return &image->scopes;
}
