#include "server/model/query/ranking.h"

#include <stdbool.h>
#include <string.h>

enum { FEWEST_FOR_RADIX = 48, KEY_BYTES = 3, BYTE_VALUES = 256 };

static bool comes_before(const struct ranked *a, const struct ranked *b)
{
    if (a->value != b->value) {
        return a->value > b->value;
    }
    return a->name && b->name && strcmp(a->name, b->name) < 0;
}

static void merge(struct ranked *items, struct ranked *spare, size_t middle, size_t count)
{
    if (!comes_before(&items[middle], &items[middle - 1])) {
        return;
    }
    memcpy(spare, items, middle * sizeof *items);
    size_t right = middle;
    for (size_t left = 0, out = 0; left < middle; out++) {
        bool from_right = right < count && comes_before(&items[right], &spare[left]);
        items[out] = from_right ? items[right++] : spare[left++];
    }
}

static void merge_sort(struct ranked *items, struct ranked *spare, size_t count)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run) {
            size_t left = count - start;
            merge(items + start, spare, run, left < 2 * run ? left : 2 * run);
        }
    }
}

/* Falls as the value rises, and tells values apart to about five digits. Both zeros are one. */
static uint32_t rough_key(double value)
{
    float rough = (float)value + 0.0F;
    uint32_t bits;
    memcpy(&bits, &rough, sizeof bits);
    return (bits >> 31 ? bits : ~bits & INT32_MAX) >> (32 - 8 * KEY_BYTES);
}

/* Leaves them in `spare`, as the number of passes is odd. */
static void radix_sort(struct ranked *items, struct ranked *spare, size_t count)
{
    uint32_t places[KEY_BYTES][BYTE_VALUES] = {{0}};
    for (size_t i = 0; i < count; i++) {
        uint32_t key = items[i].rough_key = rough_key(items[i].value);
        places[0][key & 0xff]++;
        places[1][key >> 8 & 0xff]++;
        places[2][key >> 16]++;
    }
    for (size_t pass = 0; pass < KEY_BYTES; pass++) {
        uint32_t *place = places[pass];
        for (uint32_t byte = 0, before = 0; byte < BYTE_VALUES; byte++) {
            uint32_t with_byte = place[byte];
            place[byte] = before;
            before += with_byte;
        }
        const struct ranked *from = pass % 2 ? spare : items;
        struct ranked *to = pass % 2 ? items : spare;
        for (size_t i = 0; i < count; i++) {
            to[place[from[i].rough_key >> 8 * pass & 0xff]++] = from[i];
        }
    }
}

/* Every comparison is a branch that cannot be foreseen, so only near ties are left to them. */
void ranking_sort(struct ranked *items, struct ranked *spare, size_t count)
{
    if (count < FEWEST_FOR_RADIX) {
        merge_sort(items, spare, count);
        return;
    }
    radix_sort(items, spare, count);
    memcpy(items, spare, count * sizeof *items);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && items[end].rough_key == items[start].rough_key) {
            end++;
        }
        if (end - start > 1) {
            merge_sort(items + start, spare, end - start);
        }
    }
}
