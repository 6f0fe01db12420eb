#include "server/model/ranking.h"

#include <stdbool.h>
#include <string.h>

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

void ranking_sort(struct ranked *items, struct ranked *spare, size_t count)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run) {
            size_t left = count - start;
            merge(items + start, spare, run, left < 2 * run ? left : 2 * run);
        }
    }
}
