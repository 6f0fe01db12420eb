/* One zone between its callers and its callees. */
#include "server/export/ask.h"
#include "server/export/caption.h"
#include "server/export/table.h"

static void fill_cells(const char *role, const struct zone_info *zone,
                       const struct figures *figures, double share, struct table_cell *cells)
{
    cells[0].text = zone->kind == ZONE_OUTSIDE ? "channel" : role;
    cells[0].figures = figures;
    table_name_zone(&cells[1], zone);
    cells[2].number = number_fixed(figures->self_ns / 1e6, 3);
    cells[3].number = table_hier_ms(zone, figures);
    cells[4].number = number_count(figures->calls);
    cells[5].number = number_fixed(100 * share, 1);
}

static bool fill_row(void *context, size_t index, struct table_cell *cells)
{
    const struct answer *answer = context;
    size_t callers = answer->callers.count;
    if (index == callers) {
        fill_cells("zone", &answer->selected.zone, &answer->selected.figures, 1, cells);
        cells[1].indent = 2;
        return true;
    }
    bool is_caller = index < callers;
    const struct edge_row *edge =
        is_caller ? &answer->callers.items[index] : &answer->callees.items[index - callers - 1];
    fill_cells(is_caller ? "caller" : "callee", &edge->zone, &edge->figures, edge->share, cells);
    cells[1].indent = is_caller ? 0 : 4;
    /* Beside a caller's name, the zone's self time would read as the caller's. */
    cells[0].hides_self = is_caller;
    cells[2].text = is_caller ? "-" : NULL;
    return true;
}

static bool write_call_graph(void *out, const struct query *query, const struct answer *answer,
                             struct failure *failure)
{
    if (answer->selected.zone.key == 0) {
        return FAIL(failure, "a call graph needs a zone, and none is selected");
    }
    struct table table = {
        .columns = {{"role", true},
                    {"name", true},
                    {"self ms", false},
                    {"hier ms", false},
                    {"calls", false},
                    {"share %", false}},
        .row_count = answer->callers.count + 1 + answer->callees.count,
        .fill = fill_row,
        .context = (void *)answer,
    };
    table_add_quantities(&table, query, &answer->summary, TABLE_COLUMNS(2, 5));
    caption_write_title(query, &answer->summary, out);
    table_write(&table, out);
    caption_write_warnings(&answer->summary, out);
    return true;
}

bool export_call_graph(struct asker asker, const struct query *query, FILE *out,
                       struct failure *failure)
{
    return export_pages(asker, query, PART_CALL_GRAPH, write_call_graph, out, out, failure);
}
