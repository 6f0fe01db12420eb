#include "server/local/row_list.h"

#include "server/local/report.h"
#include "server/model/key_index.h"

static bool make_room(void *context, size_t count)
{
    struct row_list *list = context;
    list->count = 0;
    list->rows = arena_array(list->arena, count, sizeof *list->rows);
    list->pointers = arena_array(list->arena, count, sizeof(iprof_report_row *));
    list->listed = arena_array(list->arena, count, sizeof *list->listed);
    return list->rows && list->pointers && list->listed;
}

static inline void add_row(struct row_list *list, const struct zone_info *zone,
                           const struct figures *figures, double heat, iprof_role role)
{
    iprof_report_row *row = &list->rows[list->count];
    *row = (iprof_report_row){.name = zone->name,
                              .file = zone->file,
                              .line = (int)zone->line,
                              .color = report_color(zone),
                              .flags = zone->flags & ZONE_WAIT ? IPROF_WAIT : 0U,
                              .role = zone->kind == ZONE_OUTSIDE ? IPROF_ROLE_CHANNEL : role,
                              .self_ms = figures->self_ns / 1e6,
                              .hier_ms = figures->hier_ns / 1e6,
                              .calls = figures->calls,
                              .heat = heat,
                              .selected = role == IPROF_ROLE_ZONE && zone->key == list->selected};
    list->pointers[list->count] = row;
    list->listed[list->count++] = (struct listed_row){zone->key, row->role};
}

static void add_zone(void *list, const struct zone_info *zone, const struct figures *figures,
                     double heat)
{
    add_row(list, zone, figures, heat, IPROF_ROLE_ZONE);
}

struct row_sink row_list_sink(struct row_list *list)
{
    return (struct row_sink){make_room, add_zone, list};
}

/* An edge has the heat of the zone at its far end, which `table` has. */
static bool add_edges(struct row_list *list, const struct row_list *table,
                      const struct edge_row *edges, size_t count, iprof_role role)
{
    struct pool pool = pool_of_arena(list->arena);
    struct key_index row_of_zone = {0};
    if (!key_index_reserve(&row_of_zone, &pool, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        key_index_intern(&row_of_zone, edges[i].zone.key, (uint32_t)list->count);
        add_row(list, &edges[i].zone, &edges[i].figures, 0, role);
    }
    for (size_t i = 0; count > 0 && i < table->count; i++) {
        uint32_t row = key_index_find(&row_of_zone, table->listed[i].key);
        if (row != NOWHERE) {
            list->rows[row].heat = table->rows[i].heat;
        }
    }
    return true;
}

bool row_list_to_call_graph(struct row_list *list, const struct answer *answer)
{
    const struct row_list table = *list;
    const struct zone_row *selected = &answer->selected;
    if (!make_room(list, answer->callers.count + 1 + answer->callees.count) ||
        !add_edges(list, &table, answer->callers.items, answer->callers.count, IPROF_ROLE_CALLER)) {
        return false;
    }
    if (selected->zone.key) {
        add_zone(list, &selected->zone, &selected->figures, selected->heat);
    }
    return add_edges(list, &table, answer->callees.items, answer->callees.count, IPROF_ROLE_CALLEE);
}
