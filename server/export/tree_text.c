/* The `tree` format. */
#include "server/export/ask.h"
#include "server/export/caption.h"
#include "server/export/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct tree_report {
    const struct answer *answer;
    bool *shown;
    char source[MAX_NAME_BYTES + sizeof ":4294967295"];
};

/* A row under a cut-off stays where a row below it is shown, so that every path is whole. */
static void choose_rows(const struct query *query, const struct answer *answer, bool *shown)
{
    uint32_t next_shown_depth = 0;
    for (size_t i = answer->tree.count; i-- > 0;) {
        const struct tree_row *row = &answer->tree.items[i];
        shown[i] = row->depth < next_shown_depth || (row->figures.self_ns >= query->min_self_ns &&
                                                     row->figures.hier_ns >= query->min_hier_ns);
        next_shown_depth = shown[i] ? row->depth : next_shown_depth;
    }
}

static const char *source_of(struct tree_report *report, const struct zone_info *zone)
{
    if (!zone->file || !*zone->file) {
        return "";
    }
    const char *slash = strrchr(zone->file, '/');
    snprintf(report->source, sizeof report->source, "%s%s%.0" PRIu32,
             slash ? slash + 1 : zone->file, zone->line ? ":" : "", zone->line);
    return report->source;
}

static struct number percent(double ns, const struct summary *summary)
{
    return number_fixed(summary->scope_ns > 0 ? 100 * ns / summary->scope_ns : 0, 1);
}

static bool fill_row(void *context, size_t index, struct table_cell *cells)
{
    struct tree_report *report = context;
    if (!report->shown[index]) {
        return false;
    }
    const struct summary *summary = &report->answer->summary;
    const struct tree_row *row = &report->answer->tree.items[index];
    const struct zone_info *zone = &report->answer->tree_zones.items[row->zone];
    cells[0].text = row->depth == 0 ? "(channel)" : source_of(report, zone);
    cells[0].figures = &row->figures;
    table_name_zone(&cells[1], zone);
    cells[1].indent = 2 * row->depth;
    if (row->depth > 0) {
        cells[2].number = number_count(row->figures.calls);
    }
    cells[3].number = number_count(row->child_calls);
    cells[4].number =
        number_fixed(row->figures.self_ns * (double)summary->cycles_per_second / 1e9, 0);
    cells[5].number = number_fixed(row->figures.self_ns / 1e6, 3);
    cells[6].number = table_hier_ms(zone, &row->figures);
    cells[7].number = percent(row->figures.self_ns, summary);
    cells[8].number = percent(row->figures.hier_ns, summary);
    return true;
}

static bool write_tree(void *out, const struct query *query, const struct answer *answer,
                       struct failure *failure)
{
    struct tree_report report = {
        .answer = answer,
        .shown = calloc(answer->tree.count + 1, sizeof(bool)),
    };
    if (!report.shown) {
        return FAIL(failure, "out of memory");
    }
    choose_rows(query, answer, report.shown);
    struct table table = {
        .columns = {{"source", true},
                    {"name", true},
                    {"count", false},
                    {"child calls", false},
                    {answer->summary.cycles_estimated ? "est. cycles" : "cycles", false},
                    {"self ms", false},
                    {"hier ms", false},
                    {"self %", false},
                    {"% with children", false}},
        .row_count = answer->tree.count,
        .fill = fill_row,
        .context = &report,
    };
    table_add_quantities(&table, query, &answer->summary, TABLE_COLUMNS(2, 8));
    caption_write_title(query, &answer->summary, out);
    fprintf(out, "Total time: %s ms\n", number_fixed(answer->summary.scope_ns / 1e6, 3).text);
    table_write(&table, out);
    caption_write_warnings(&answer->summary, out);
    free(report.shown);
    return true;
}

bool export_tree(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    return export_pages(asker, query, PART_TREE, write_tree, out, out, failure);
}
