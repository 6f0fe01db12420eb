#include "server/export/per_call.h"

#include "server/export/table.h"

struct number per_call_shown(const struct call_percentiles *percentiles, size_t which)
{
    return percentiles->count ? number_duration(percentiles->at[which]) : (struct number){"-"};
}

/* One call has no spread to show, but a task has its length nowhere else. */
static bool has_row(const struct zone_row *row)
{
    return row->zone.flags & ZONE_TASK ? row->call_max_ns > 0 : row->per_call_ns.count > 1;
}

static bool fill_row(void *zones, size_t index, struct table_cell *cells)
{
    const struct zone_row *row = (const struct zone_row *)zones + index;
    table_name_zone(&cells[0], &row->zone);
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        cells[1 + i].number = per_call_shown(&row->per_call_ns, i);
    }
    cells[1 + CALL_PERCENTILES].number = number_duration(row->call_max_ns);
    return has_row(row);
}

void per_call_write_table(const struct query *query, const struct answer *answer, FILE *out)
{
    struct table table = {.columns = {{"per call", true}},
                          .row_count = answer->zones.count,
                          .fill = fill_row,
                          .context = answer->zones.items};
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        table.columns[1 + i].title = CALL_PERCENTILE_ROWS[i].title;
        table.hidden |= query->call_columns && !(query->call_columns >> i & 1) ? 2U << i : 0;
    }
    table.columns[1 + CALL_PERCENTILES].title = "longest";
    bool has_any = false;
    for (size_t i = 0; i < answer->zones.count; i++) {
        has_any |= has_row(&answer->zones.items[i]);
    }
    /* A list of columns is all that is wanted. */
    if (has_any && (query->call_columns || !query->quantities.count)) {
        fputc('\n', out);
        table_write(&table, out);
    }
}
