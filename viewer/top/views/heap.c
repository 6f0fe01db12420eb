/* Heap, in place of Zones: each zone's live bytes, with those that keep growing on top. */
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/parts/zone_list.h"
#include "viewer/top/screen/chart.h"
#include "viewer/top/views/view.h"

enum { NAME, LIVE, GROWTH, FLOOR, ALLOCS, BYTES };

/* Beside the list are the heading, (outside), and a line that sums up. */
static int list_height(const struct app *app)
{
    return MAX(app->layout.body.height - 3, 1);
}

static void ask(const struct app *app, struct query *query)
{
    zone_list_ask(app, query, list_height(app));
    query->parts &= ~(uint32_t)PART_ROW_HISTORY;
    query->waits_last = false;
    query->quantity = QUANTITY_LIVE_BYTES;
    /* Only the whole run's live bytes are what is live now. */
    query->scope = query->scope == SCOPE_SMOOTHED ? SCOPE_RUN : query->scope;
    query->parts |= query->scope == SCOPE_RUN ? PART_GROWTH : 0;
}

static void adopt(struct app *app)
{
    zone_list_adopt(app, list_height(app));
}

static bool act(struct app *app, enum gesture gesture)
{
    if (gesture == GESTURE_BACK && *app->filter == '\0') {
        app->views.zones.shows_heap = false;
        return true;
    }
    return zone_list_act(app, gesture, list_height(app));
}

static struct readout bytes(double value)
{
    return quantity_text(QUANTITY_LIVE_BYTES, value);
}

static void draw_row(const struct app *app, const struct table *table, struct pen line,
                     const struct zone_row *row)
{
    const double *figures = row->figures.of;
    bool grows = row->growth_bytes_per_s > 0;
    struct pen name = table_cell(table, line, NAME);
    pen_split(&name, 1);
    put_zone(&name, &row->zone);
    if (!figures_have(&row->figures, QUANTITY_LIVE_BYTES)) {
        table_put(table, line, LIVE, QUIET, "-");
        return;
    }
    struct readout live = bytes(figures[QUANTITY_LIVE_BYTES]);
    table_put(table, line, LIVE, figures[QUANTITY_LIVE_BYTES] != 0 ? PLAIN : QUIET,
              app->asked.scope == SCOPE_RUN
                  ? live.text
                  : readout_signed(live, figures[QUANTITY_LIVE_BYTES]).text);
    if (grows) {
        table_put(table, line, GROWTH, BOLD_INK(COLOR_WARNING),
                  readout_signed(bytes(row->growth_bytes_per_s * 60), 1).text);
    }
    struct pen floor = table_cell(table, line, FLOOR);
    put_sparkline(&floor, grows ? INK(COLOR_WARNING) : QUIET, row->history.items,
                  row->history.count);
    table_put(table, line, ALLOCS, PLAIN, readout_count(figures[QUANTITY_OF(MEASURE_ALLOCS)]).text);
    table_put(table, line, BYTES, PLAIN, bytes(figures[QUANTITY_OF(MEASURE_ALLOC_BYTES)]).text);
}

static void sum_up(const struct app *app, struct pen pen)
{
    if (app->asked.scope != SCOPE_RUN) {
        put(&pen, QUIET, " How live bytes changed in this time. Space shows what is live now.");
    } else if (app->answer.growth_over_ns == 0) {
        put(&pen, QUIET, " There are too few frames yet to tell what keeps growing.");
    } else {
        putf(&pen, QUIET, " A zone grows if its floor rose in each quarter of the last %s.",
             readout_duration(app->answer.growth_over_ns).text);
    }
}

static void draw(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    if (!(answer->summary.measured & MEASURE_BIT(MEASURE_LIVE_BYTES))) {
        struct pen pen = app_pen(app, area, 1);
        put(&pen, QUIET, "   Allocations are not counted: run with --allocs, or link iprof-alloc.");
        return;
    }
    bool is_run = app->asked.scope == SCOPE_RUN;
    struct table table = {{
        [NAME] = {"", 24, 0, 16, false},
        [LIVE] = {is_run ? "LIVE" : "CHANGE", 12, 0, 0, !is_run},
        [GROWTH] = {"GROWS /min", is_run ? 13 : 0, 0, 0, is_run},
        [FLOOR] = {"FLOOR", is_run ? 26 : 0, 1, 0, false},
        [ALLOCS] = {"ALLOCS", 10, 2, 0, false},
        [BYTES] = {"ALLOCATED", 12, 2, 0, false},
    }};
    table_fit(&table, area.width);
    struct pen heading = app_pen(app, rect_take_top(&area, 1), 0);
    table_put_header(&table, heading);
    zone_list_put_heading(app, table_cell(&table, heading, NAME));
    sum_up(app, app_pen(app, rect_take_bottom(&area, 1), 0));
    int line = 0;
    for (size_t i = 0; i < answer->zones.count && line < area.height; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        draw_row(app, &table, zone_list_row(app, app_pen(app, area, line++), row), row);
    }
    for (size_t i = 0; i < answer->own_rows.count && line < area.height; i++) {
        if (answer->own_rows.items[i].zone.kind == ZONE_OUTSIDE) {
            draw_row(app, &table, app_pen(app, area, line++), &answer->own_rows.items[i]);
        }
    }
}

const struct view heap_view = {"Heap", 1000, ask, adopt, draw, act, NULL};
