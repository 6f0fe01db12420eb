#include "viewer/common/measure_names.h"

#include "viewer/common/amount.h"

#include <stdio.h>
#include <string.h>

static bool spells_measure(const char *text, size_t size, const char *prefix, const char *name,
                           bool is_time)
{
    char word[64];
    int length = snprintf(word, sizeof word, "%s%s_ms", prefix, name);
    bool has_unit = is_time && spells(text, size, word);
    word[length - 3] = '\0';
    return has_unit || spells(text, size, word);
}

bool quantity_parse(const char *text, size_t size, bool with_callees, uint32_t *quantity)
{
    for (*quantity = 0; *quantity < QUANTITY_COUNT; ++*quantity) {
        const struct measure_row *row = &MEASURES[quantity_measure(*quantity)];
        const char *name = *quantity == QUANTITY_HIER ? "hier" : row->name;
        bool is_time = quantity_is_time(*quantity);
        bool is_hier = quantity_is_hier(*quantity);
        bool has_forms = *quantity >= BASIC_QUANTITIES && row->has_hier;
        bool has_bare_name = !has_forms || is_hier == with_callees;
        if (quantity_exists(*quantity) &&
            ((has_bare_name && spells_measure(text, size, "", name, is_time)) ||
             (has_forms &&
              spells_measure(text, size, is_hier ? "hier_" : "self_", name, is_time)))) {
            return true;
        }
    }
    *quantity = 0;
    return false;
}

struct measure_names measure_names(void)
{
    struct measure_names names = {"self, hier"};
    uint32_t last = MEASURE_COUNT - 1 - !quantity_exists(QUANTITY_OF(MEASURE_COUNT - 1));
    for (uint32_t measure = MEASURE_CALLS; measure <= last; measure++) {
        if (!quantity_exists(QUANTITY_OF(measure))) {
            continue;
        }
        size_t length = strlen(names.text);
        snprintf(names.text + length, sizeof names.text - length, "%s%s",
                 measure < last ? ", " : " or ", MEASURES[measure].name);
    }
    return names;
}

size_t call_percentile_parse(const char *typed, size_t size)
{
    size_t which = 0;
    for (; which < CALL_PERCENTILES; which++) {
        char name[16], title[16];
        snprintf(name, sizeof name, "call_%s", CALL_PERCENTILE_ROWS[which].name);
        snprintf(title, sizeof title, "call_%s", CALL_PERCENTILE_ROWS[which].title);
        if (spells(typed, size, name) || spells(typed, size, title)) {
            break;
        }
    }
    return which;
}
