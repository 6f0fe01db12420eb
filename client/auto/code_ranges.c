#include "client/auto/code_ranges.h"

#include <dwarf.h>
#include <stddef.h>
#include <string.h>

struct index_head {
    uint8_t version, pointer_form, count_form, row_form;
    int32_t tables;
    uint32_t count;
    struct {
        int32_t start, record; /* both from the start of the index */
    } rows[];
};

struct record_head {
    uint32_t length, common;
    int32_t start; /* from this member */
    int32_t size;
};

uint32_t code_ranges_count(void *index)
{
    const struct index_head *head = index;
    return head && head->version == 1 && head->pointer_form == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
                   head->count_form == DW_EH_PE_udata4 &&
                   head->row_form == (DW_EH_PE_datarel | DW_EH_PE_sdata4)
               ? head->count
               : 0;
}

struct code_range code_ranges_at(void *index, uint32_t number)
{
    const struct index_head *head = index;
    unsigned char *base = index;
    struct record_head record;
    memcpy(&record, base + head->rows[number].record, sizeof record);
    /* A record of another form would not give the same start, or would have a sign for a size. */
    int64_t start = (int64_t)head->rows[number].record +
                    (int64_t)offsetof(struct record_head, start) + record.start;
    bool is_known = start == head->rows[number].start && record.size > 0;
    return (struct code_range){base + head->rows[number].start,
                               is_known ? (uint32_t)record.size : 0, number,
                               base + head->rows[number].record + sizeof record,
                               is_known ? record.length + sizeof record.length - sizeof record : 0};
}

bool code_ranges_find(void *index, const void *address, struct code_range *range)
{
    const struct index_head *head = index;
    intptr_t offset = (intptr_t)address - (intptr_t)index;
    uint32_t low = 0;
    for (uint32_t high = code_ranges_count(index); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (head->rows[middle].start <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == 0) {
        return false;
    }
    *range = code_ranges_at(index, low - 1);
    return (uintptr_t)address - (uintptr_t)range->start < range->size;
}
