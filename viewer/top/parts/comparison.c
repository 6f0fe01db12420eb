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
    struct diff_run *runs = arena_array(&base->arena, base->count + 1, sizeof *runs);
    if (runs == NULL) {
        return FAIL(failure, "out of memory");
    }
    struct query query = {.selection = {.process = "all", .channel = app->focus.channel},
                          .quantity = app->quantity};
    /* A time from the start or the end means the same in the base, and one by the clock does not.
     */
    bool is_relative = app->asked.from.anchor != AFTER_EPOCH && app->asked.to.anchor != AFTER_EPOCH;
    if (is_relative) {
        app_ask_for_stretch(app, &query);
    }
    for (size_t i = 0; i < base->count; i++) {
        if (!diff_run_ask(source_asker(base->sources[i]), &query, &base->arena, &runs[i],
                          failure)) {
            return FAIL(failure, "Cannot compare with %s: %s", app->options->diff_paths[i],
                        failure->text);
        }
        if (app_shows_totals(app) && !finished_here) {
            runs[i].steady = runs[i].totals;
        }
    }
    query.selection = app_selection(app);
    app_ask_for_stretch(app, &query);
    if (finished_here && !diff_run_ask(source_asker(app->source), &query, &base->arena,
                                       &runs[base->count], failure)) {
        return FAIL(failure, "Cannot compare: %s", failure->text);
    }
    base->runs = runs;
    base->finished_run = finished_here ? &runs[base->count] : NULL;
    return true;
}

void comparison_prepare(struct app *app)
{
    struct diff_base *base = &app->base;
    const struct source_options *source = &app->options->source;
    bool finished_here = app_shows_totals(app) && !app_program_runs(app) &&
                         (source->file_count > 0 || source->command != NULL);
    uint64_t circumstances[] = {app_shows_totals(app),
                                app->asked.from.anchor,
                                app->asked.to.anchor,
                                finished_here,
                                app->quantity,
                                app->answer.summary.automatic_frames,
                                app->answer.summary.processes.count};
    uint64_t subject = text_hash(text_hash(0, (const char *)&app->focus, sizeof app->focus),
                                 (const char *)circumstances, sizeof circumstances);
    if (base->count == 0 || subject == base->subject) {
        return;
    }
    base->subject = subject;
    base->runs = base->finished_run = NULL;
    arena_reset(&base->arena);
    struct failure failure;
    if (!ask_sides(app, finished_here, &failure)) {
        app_complain(app, failure.text);
    }
    app->stale_screen = true;
}

bool comparison_make(struct app *app, struct diff *diff)
{
    const struct diff_base *base = &app->base;
    struct diff_run shown = {.totals = app->answer, .steady = app->answer};
    struct diff_runs runs = {base->runs, base->finished_run ? base->finished_run : &shown,
                             base->count, 1, false};
    return base->runs != NULL && app->asked.parts & PART_PERCENTILES &&
           diff_compare(&runs, app->asked.quantity, &app->scratch, diff, NULL);
}

void comparison_put(const struct table *table, struct pen line, int first_column,
                    const struct diff *diff, const struct diff_row *row)
{
    if (row == NULL || !row->measured) {
        return;
    }
    uint32_t quantity = diff->quantity;
    struct style style = row->within_noise ? QUIET : INK(row->change > 0 ? COLOR_BAD : COLOR_GOOD);
    char percent[64];
    snprintf(percent, sizeof percent, "%s%%",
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
              : row->within_noise              ? "noise"
                                               : percent);
}
