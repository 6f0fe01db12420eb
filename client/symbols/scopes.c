#include "client/symbols/scopes.h"

#include "client/base/array.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { NESTING_LIMIT = 256, ENTRIES_BETWEEN_SIGNS_OF_LIFE = 1 << 14 };

struct range {
    uint64_t start, end;
    uint64_t owner; /* the index of a unit, or the offset of a function's entry */
    uint32_t depth;
};

struct unit {
    Dwarf_Die entry;
    bool is_read;
    struct buffer ranges;
};

size_t count_starting_by(const struct buffer *items, size_t item_size, uint64_t address)
{
    size_t low = 0;
    size_t high = items->size / item_size;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t start;
        memcpy(&start, items->data + middle * item_size, sizeof start);
        if (start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return a->start != b->start ? (a->start < b->start ? -1 : 1) : (int)a->depth - (int)b->depth;
}

static void sort_ranges(struct buffer *ranges)
{
    if (ranges->size > 0) {
        qsort(ranges->data, COUNT(struct range, *ranges), sizeof(struct range), compare_ranges);
    }
}

static void add_ranges(struct buffer *ranges, Dwarf_Die *entry, uint64_t owner, uint32_t depth)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        /* The linker moves the code that it has dropped to address 0. */
        if (start > 1 && end > start) {
            buffer_append(ranges, &(struct range){start, end, owner, depth}, sizeof(struct range));
        }
    }
}

/* Ranges nest, so the first from behind that holds the address is the innermost. */
static const struct range *find_range(const struct buffer *ranges, uint64_t address)
{
    for (size_t i = count_starting_by(ranges, sizeof(struct range), address); i > 0; i--) {
        const struct range *range = ITEMS(struct range, *ranges) + i - 1;
        if (address < range->end) {
            return range;
        }
        if (range->depth == 0) {
            break;
        }
    }
    return NULL;
}

/* It asks each unit for its ranges, as clang writes no table of them. */
void scopes_init(struct scopes *scopes, Dwarf *dwarf, void (*show_life)(void))
{
    *scopes = (struct scopes){.show_life = show_life};
    struct unit unit = {0};
    Dwarf_CU *at = NULL;
    Dwarf_Die head, split;
    uint8_t type = 0;
    while (dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &head, &split) == 0) {
        unit.entry = type == DW_UT_skeleton && split.addr ? split : head;
        size_t index = COUNT(struct unit, scopes->units);
        if (unit.entry.addr && buffer_append(&scopes->units, &unit, sizeof unit)) {
            add_ranges(&scopes->unit_ranges, &head, index, 0);
        }
        show_life();
    }
    sort_ranges(&scopes->unit_ranges);
}

struct level {
    Dwarf_Die entry;
    uint64_t function;
    uint32_t depth;
};

/* Notes the entry's code, if it has any, and returns what its children are in. */
static struct level visit(struct unit *unit, struct level level)
{
    int tag = dwarf_tag(&level.entry);
    if (tag == DW_TAG_subprogram) {
        level.function = dwarf_dieoffset(&level.entry);
        level.depth = 0;
    }
    level.depth += tag == DW_TAG_inlined_subroutine;
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
        add_ranges(&unit->ranges, &level.entry, level.function, level.depth);
    }
    return level;
}

static void read_unit(const struct scopes *scopes, struct unit *unit)
{
    struct level levels[NESTING_LIMIT] = {{.entry = unit->entry}};
    size_t top = 0;
    unsigned visited = 0;
    do {
        struct level inside = visit(unit, levels[top]);
        if (top + 1 < NESTING_LIMIT && dwarf_child(&levels[top].entry, &inside.entry) == 0) {
            levels[++top] = inside;
            continue;
        }
        while (top > 0 && dwarf_siblingof(&levels[top].entry, &levels[top].entry) != 0) {
            top--;
        }
        if (++visited % ENTRIES_BETWEEN_SIGNS_OF_LIFE == 0) {
            scopes->show_life();
        }
    } while (top > 0);
    sort_ranges(&unit->ranges);
    unit->is_read = true;
}

bool scopes_find(struct scopes *scopes, uint64_t address, struct scope *scope)
{
    const struct range *range = find_range(&scopes->unit_ranges, address);
    if (!range) {
        return false;
    }
    struct unit *unit = ITEMS(struct unit, scopes->units) + range->owner;
    if (!unit->is_read) {
        read_unit(scopes, unit);
    }
    range = find_range(&unit->ranges, address);
    scope->depth = range ? range->depth : 0;
    return range && dwarf_offdie(dwarf_cu_getdwarf(unit->entry.cu), range->owner, &scope->function);
}

/* gcc gives a lambda no place of declaration. */
static const char *source_of_first_instruction(Dwarf_Die *function, uint32_t *line)
{
    Dwarf_Die unit;
    Dwarf_Addr base, start, end;
    Dwarf_Line *row = NULL;
    int number = 0;
    if (dwarf_ranges(function, 0, &base, &start, &end) <= 0 ||
        !dwarf_diecu(function, &unit, NULL, NULL) || !(row = dwarf_getsrc_die(&unit, start)) ||
        dwarf_lineno(row, &number) != 0) {
        return NULL;
    }
    *line = (uint32_t)number;
    return dwarf_linesrc(row, NULL, NULL);
}

const char *scope_source(struct scope *scope, uint32_t *line)
{
    /* dwarf_decl_file takes file 0 for none, though in DWARF 5 clang means the unit's own by it. */
    Dwarf_Die *function = &scope->function;
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Files *sources = NULL;
    int number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &sources, NULL) != 0 || dwarf_decl_line(function, &number) != 0) {
        return source_of_first_instruction(function, line);
    }
    *line = (uint32_t)number;
    return dwarf_filesrc(sources, index, NULL, NULL);
}
