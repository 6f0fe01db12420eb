#include "viewer/top/parts/comparison.h"

#include "protocol/text.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/screen/table.h"

#include <math.h>

/*
 * Start-up is left out of both sides or of neither. Taking it out of our whole run needs a query
 * that waits, which only a source in this process can be trusted with.
 */
static bool ask_sides(struct app *app, bool finished_here, struct failure *failure)
{
    struct diff_base *base = &app->base;
    struct query query = {.selection = {.process = "all", .channel = app->focus.channel}};
    struct asker asker = source_asker(base->source);
    bool with_startup =
        app->answer.summary.automatic_frames || (app->asked.scope == SCOPE_RUN && !finished_here);
    if (!(with_startup ? diff_ask_totals : diff_ask)(asker, &query, &base->arena, &base->answer,
                                                     failure)) {
        return false;
    }
    query = (struct query){.selection = app_selection(app), .quantity = app->quantity};
    return !finished_here || !diff_has_frames(&base->answer) ||
           diff_ask(source_asker(app->source), &query, &base->arena, &base->finished_run, failure);
}

void comparison_prepare(struct app *app)
{
    struct diff_base *base = &app->base;
    const struct source_options *source = &app->options->source;
    bool finished_here = app->asked.scope == SCOPE_RUN && !app_program_runs(app) &&
                         (source->file_count > 0 || source->command != NULL);
    uint64_t circumstances[] = {app->asked.scope == SCOPE_RUN, finished_here, app->quantity,
                                app->answer.summary.automatic_frames,
                                app->answer.summary.processes.count};
    uint64_t subject = text_hash(text_hash(0, (const char *)&app->focus, sizeof app->focus),
                                 (const char *)circumstances, sizeof circumstances);
    if (base->source == NULL || subject == base->subject) {
        return;
    }
    base->subject = subject;
    base->finished_run = (struct answer){0};
    arena_reset(&base->arena);
    struct failure failure;
    if (!ask_sides(app, finished_here, &failure)) {
        base->answer = base->finished_run = (struct answer){0};
        failure_set(&failure, "Cannot compare with %s: %s", app->options->diff_path, failure.text);
        app_complain(app, failure.text);
    }
    app->stale_screen = true;
}

bool comparison_make(struct app *app, struct diff *diff)
{
    const struct diff_base *base = &app->base;
    bool finished = base->finished_run.summary.processes.count > 0;
    return base->answer.summary.processes.count > 0 && app->asked.parts & PART_PERCENTILES &&
           diff_compare(&base->answer, finished ? &base->finished_run : &app->answer,
                        app->asked.quantity, &app->scratch, diff, NULL);
}

void comparison_put(const struct table *table, struct pen line, int first_column,
                    const struct diff *diff, const struct diff_row *row)
{
    if (row == NULL) {
        return;
    }
    uint32_t quantity = diff->quantity;
    struct style style = row->within_noise ? QUIET : INK(row->change > 0 ? COLOR_BAD : COLOR_GOOD);
    char percent[64];
    snprintf(percent, sizeof percent, "%s%s%%", row->within_noise ? "~" : "",
             readout_signed(readout_short(rint(row->relative * 100)), row->relative).text);
    if (row->presence != DIFF_NEW) {
        table_put(table, line, first_column, PLAIN,
                  quantity_cell(quantity, row->base.of[quantity]).text);
    }
    table_put(table, line, first_column + 1, style,
              readout_signed(quantity_cell(quantity, row->change), row->change).text);
    table_put(table, line, first_column + 2, style,
              row->presence == DIFF_NEW        ? "new"
              : row->presence == DIFF_VANISHED ? "gone"
                                               : percent);
}
