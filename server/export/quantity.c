#include "server/export/quantity.h"

#include <stdio.h>
#include <string.h>

struct quantity_label quantity_name(uint32_t quantity)
{
    struct quantity_label label = {"hier"};
    if (quantity != QUANTITY_HIER) {
        snprintf(label.text, sizeof label.text, "%s%s", quantity_is_hier(quantity) ? "hier_" : "",
                 MEASURES[quantity_measure(quantity)].name);
    }
    return label;
}

struct quantity_label quantity_title(uint32_t quantity, const char *time_unit)
{
    struct quantity_label label = quantity_name(quantity);
    for (char *joint = label.text; (joint = strchr(joint, '_'));) {
        *joint = ' ';
    }
    size_t length = strlen(label.text);
    snprintf(label.text + length, sizeof label.text - length, "%s",
             quantity_is_time(quantity) ? time_unit : "");
    return label;
}

struct number quantity_rounded(uint32_t quantity, double value)
{
    return quantity_is_time(quantity) ? number_fixed(value / 1e6, 3) : number_count(value);
}

struct number quantity_precise(uint32_t quantity, double value)
{
    return quantity_is_time(quantity) ? number_ms(value) : number_count(value);
}

static void add_once(struct quantity_list *list, uint64_t quantity)
{
    bool is_new = quantity < QUANTITY_COUNT && quantity_exists((uint32_t)quantity);
    for (size_t i = 0; is_new && i < list->count; i++) {
        is_new = list->items[i] != quantity;
    }
    if (is_new) {
        list->items[list->count++] = (uint32_t)quantity;
    }
}

struct quantity_list quantities_listed(const struct query *query)
{
    struct quantity_list list = {0};
    for (size_t i = 0; i < query->quantities.count; i++) {
        add_once(&list, query->quantities.items[i]);
    }
    return list.count || query->call_columns
               ? list
               : (struct quantity_list){3, {QUANTITY_SELF, QUANTITY_HIER, QUANTITY_CALLS}};
}

struct quantity_list quantities_added(const struct query *query, const struct summary *summary)
{
    if (query->quantities.count > 0) {
        return quantities_listed(query);
    }
    struct quantity_list list = {0};
    for (uint32_t measure = FIRST_FURTHER_MEASURE; measure < MEASURE_COUNT; measure++) {
        if (summary->measured & MEASURE_BIT(measure)) {
            add_once(&list, QUANTITY_OF(measure));
        }
    }
    if (query->quantity >= BASIC_QUANTITIES) {
        add_once(&list, query->quantity);
    }
    return list;
}
