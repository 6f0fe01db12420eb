/* The `text` format with --slowest: a zone's slowest calls, each with what ran inside it. */
#include "server/export/ask.h"
#include "server/export/caption.h"
#include "server/export/per_call.h"
#include "server/export/table.h"

#include <inttypes.h>

enum { SHOWN_INNER_ZONES = 6, INDENT = 4 };

static bool fill_inner_zone(void *zones, size_t index, struct table_cell *cells)
{
    const struct inner_zone_row *row = (const struct inner_zone_row *)zones + index;
    table_name_zone(&cells[0], &row->zone);
    cells[0].figures = &row->figures;
    cells[1].number = number_fixed(row->figures.self_ns / 1e6, 3);
    cells[2].number = number_fixed(row->usual_self_ns / 1e6, 3);
    cells[3].number = number_fixed(row->figures.hier_ns / 1e6, 3);
    cells[4].number = number_count(row->figures.calls);
    return true;
}

static void write_inner_zones(const struct slow_call_row *call, FILE *out)
{
    size_t count = call->zones.count;
    struct table table = {.columns = {{"zone", true},
                                      {"self ms", false},
                                      {"usual ms", false},
                                      {"hier ms", false},
                                      {"calls", false}},
                          .row_count = count < SHOWN_INNER_ZONES ? count : SHOWN_INNER_ZONES,
                          .fill = fill_inner_zone,
                          .context = call->zones.items,
                          .indent = INDENT};
    if (count == 0) {
        return;
    }
    table.quantities = quantities_added(
        &(struct query){0}, &(struct summary){.measured = call->zones.items->figures.measured});
    table_write(&table, out);
    if (count > table.row_count || (call->flags & CALL_ZONES_CUT)) {
        fprintf(out, "%*s%s\n", INDENT, "",
                call->flags & CALL_ZONES_CUT ? "Shorter zones are left out."
                                             : "The JSON report has the shorter zones too.");
    }
}

static void write_call(const struct answer *answer, size_t index, FILE *out)
{
    const struct slow_call_row *call = &answer->slow_calls.items[index];
    fprintf(out, "\n%2zu. %s at %s", index + 1, number_duration((double)call->length_ns).text,
            number_local_time(call->start_unix_ns).text);
    bool is_task = call->zone.flags & ZONE_TASK;
    if (!is_task) {
        fputs(" on ", out);
        write_printable(call->lane.name, out);
    }
    if (call->lane.thread) {
        fprintf(out, " %" PRIu32, call->lane.thread);
    }
    if (summary_process_count(&answer->summary) > 1) {
        fprintf(out, " %s process %" PRIu32, is_task ? "in" : "of", call->pid);
    }
    if (is_task) {
        fprintf(out, ", %s of it waiting", number_duration((double)call->waiting_ns).text);
    }
    if (*call->note) {
        fputs(": ", out);
        write_printable(call->note, out);
    }
    fputs((call->flags & (CALL_OF_RUN | CALL_RECENT)) == CALL_RECENT
              ? " (of the last ten minutes)\n"
              : "\n",
          out);
    fprintf(out, "%*s", INDENT, "");
    write_printable(call->verdict.sentence, out);
    fputc('\n', out);
    write_inner_zones(call, out);
}

static bool write_report(void *out, const struct query *query, const struct answer *answer,
                         struct failure *failure)
{
    (void)failure;
    const struct zone_row *zone = &answer->selected;
    caption_write_title(query, &answer->summary, out);
    fputs("The slowest calls of ", out);
    write_printable(zone->zone.name, out);
    for (size_t i = 0; zone->per_call_ns.count && i < CALL_PERCENTILES; i++) {
        if (i == 0) {
            fprintf(out, ", of %" PRIu64, zone->per_call_ns.count);
        }
        fprintf(out, "%s %s %s", i ? "," : ":", CALL_PERCENTILE_ROWS[i].title,
                per_call_shown(&zone->per_call_ns, i).text);
    }
    fputc('\n', out);
    for (size_t i = 0; i < answer->slow_calls.count; i++) {
        write_call(answer, i, out);
    }
    if (answer->slow_calls.count > 0 &&
        zone->call_max_ns > 1.02 * (double)answer->slow_calls.items[0].length_ns) {
        fprintf(
            out,
            "\nThe longest call, of %s, is not among these: it had not ended, or is not kept.\n",
            number_duration(zone->call_max_ns).text);
    } else if (answer->slow_calls.count == 0 && answer->summary.stretch.to_ns) {
        fputs("None is kept of that stretch. Those kept are the slowest of the run, and of its "
              "last ten minutes.\n",
              out);
    } else if (answer->slow_calls.count == 0) {
        fprintf(out,
                "None is kept. Calls are kept once they have ended, for the %d manual zones with "
                "the longest.\n",
                MAX_SLOW_ZONES);
    }
    caption_write_warnings(&answer->summary, out);
    return true;
}

bool export_slow_calls(struct asker asker, const struct query *query, FILE *out,
                       struct failure *failure)
{
    return export_pages(asker, query, PART_DETAIL | PART_SLOW_CALLS, write_report, out, out,
                        failure);
}
