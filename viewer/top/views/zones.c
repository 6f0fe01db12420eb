/* Zones: one row for each zone, with a pane for the selected one. */
#include "viewer/top/parts/comparison.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/parts/zone_list.h"
#include "viewer/top/parts/zone_pane.h"
#include "viewer/top/screen/table.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/view.h"

#include <limits.h>

enum {
    NAME,
    SELF,
    SHARE,
    BAR,
    EXCESS,
    BASE,
    CHANGE,
    CHANGE_PERCENT,
    HIER,
    CALLS,
    QUANTITIES,
    LONGEST = QUANTITIES + QUANTITY_COUNT,
    P99,
    DEPTH,
    HEAT,
    HISTORY,
};

enum { NAME_MARGIN = 5 };
_Static_assert((int)HISTORY < (int)MAX_TABLE_COLUMNS, "the table has room for every quantity");

static int list_height(const struct app *app)
{
    int height = app->layout.body.height - 1 - zone_pane_height(app);
    return MAX(height - (int)MIN(app->answer.own_rows.count, 2), 1);
}

static struct table lay_out(const struct app *app, int width, struct quantity_columns *columns)
{
    uint32_t quantity = app->asked.quantity;
    bool compares = app->base.count > 0;
    bool base_is_per_frame = app->answer.summary.scope_frames > 1 &&
                             diff_has_frames(&app->answer) && app->base.runs &&
                             diff_has_frames(&app->base.runs->totals);
    int name_width = *app->filter != '\0' ? text_width(app->filter) + 15 : 0;
    bool recurses = false;
    for (size_t i = 0; i < app->answer.zones.count; i++) {
        const struct zone_row *row = &app->answer.zones.items[i];
        name_width =
            MAX(name_width, zone_name_width(&row->zone) + 2 * row->distorted + NAME_MARGIN);
        recurses |= row->recursion > 0;
    }
    struct table table = {{
        [NAME] = {"", name_width, 0, 8, false},
        [SELF] = {"SELF ms", 9, quantity == QUANTITY_SELF ? 0 : 2, 0, quantity == QUANTITY_SELF},
        [SHARE] = {quantity == QUANTITY_SELF || !quantity_is_time(quantity) ? "SELF%"
                   : quantity == QUANTITY_HIER                              ? "HIER%"
                                                                            : "▼%",
                   6, 4, 0, false},
        [BAR] = {"", 6, 7, 14, false},
        [EXCESS] = {"±USUAL", excess_width(app), 1, 0, false},
        [BASE] = {base_is_per_frame ? "BASE/FR" : "BASE", compares ? 9 : 0, 1, 0, false},
        [CHANGE] = {"CHANGE", compares ? 10 : 0, 1, 0, false},
        [CHANGE_PERCENT] = {"±%", compares ? 8 : 0, 1, 0, false},
        [HIER] = {"HIER ms", 9, quantity == QUANTITY_HIER ? 0 : 2, 0, quantity == QUANTITY_HIER},
        [CALLS] = {"CALLS", 9, quantity == QUANTITY_CALLS ? 0 : 3, 0, quantity == QUANTITY_CALLS},
        [LONGEST] = {"CALL MAX ms", 12, 9, 0, false},
        [P99] = {app_lacks_frames(app) ? "CALL P99 ms" : "FRAME P99 ms", 13,
                 app_lacks_frames(app) ? 3 : 10, 0, false},
        [DEPTH] = {"DEPTH", recurses ? 7 : 0, 11, 0, false},
        [HEAT] = {"HEAT", 5, 5, 0, false},
        [HISTORY] = {"HISTORY", 9, 6, INT_MAX, false},
    }};
    quantity_columns_add(columns, app, &table, QUANTITIES, 1 << SELF | 1 << HIER | 1 << CALLS, 8);
    if (app->options->query.quantities.count > 0) {
        table.columns[LONGEST].width = table.columns[P99].width = 0;
    }
    table_fit(&table, width);
    return table;
}

static void ask(const struct app *app, struct query *query)
{
    zone_list_ask(app, query, list_height(app));
    query->parts |= PART_PERCENTILES | (app_lacks_frames(app) ? PART_CALL_PERCENTILES : 0U);
    if (!app->moment.paused) {
        struct quantity_columns columns;
        struct table table = lay_out(app, app->layout.body.width, &columns);
        query->row_columns = (uint32_t)MAX(table.columns[HISTORY].width - 1, 1);
    }
}

static void adopt(struct app *app)
{
    comparison_prepare(app);
    zone_list_adopt(app, list_height(app));
}

static bool act(struct app *app, enum gesture gesture)
{
    return zone_list_act(app, gesture, list_height(app));
}

static void put_heat(struct pen cell, double heat, bool matters)
{
    static const char *const glyphs[] = {"", "▁▁", "▃▃", "▅▅", "▇▇"};
    static const uint32_t colors[] = {COLOR_DEFAULT, COLOR_QUIET, COLOR_WARNING, COLOR_WARNING,
                                      COLOR_BAD};
    int level = scaled(heat - 0.06, 4);
    uint32_t color = matters ? colors[level] : COLOR_QUIET;
    /* Also on the selected row, which otherwise shows only zones' own colours. */
    cell.base.foreground = cell.base.background != COLOR_DEFAULT ? color : 0;
    put_right(&cell, PLAIN, " ");
    put_right(&cell, INK(color), glyphs[level]);
}

/* Its last columns; but while paused, those around the frame. */
static void put_history(const struct app *app, struct pen cell, const struct zone_row *row)
{
    size_t end = row->history.count;
    size_t width = (size_t)pen_room(&cell);
    for (size_t i = 0; i < end && row->history.count == app->answer.columns.count; i++) {
        if (moment_covers(app, &app->answer.columns.items[i])) {
            end = MIN(MAX(i + width / 2 + 1, width), end);
        }
    }
    put_sparkline(&cell, INK(zone_color(&row->zone)), row->history.items, end);
}

static void draw_row(const struct app *app, const struct table *table,
                     const struct quantity_columns *columns, struct pen line,
                     const struct zone_row *row)
{
    const struct figures *figures = &row->figures;
    struct style style = zone_text_style(&row->zone);
    uint32_t quantity = app->asked.quantity;
    double share = share_of(quantity_is_time(quantity) ? figures->of[quantity] : figures->self_ns,
                            app->answer.summary.scope_ns);
    struct pen cell = table_cell(table, line, NAME);
    pen_split(&cell, 1);
    struct pen name = cell;
    name.end -= row->distorted ? 2 : 0;
    put_zone(&name, &row->zone);
    cell.x = name.x;
    put(&cell, BOLD_INK(COLOR_WARNING), row->distorted ? " ~" : "");
    table_put(table, line, SELF, style, readout_ms(figures->self_ns).text);
    put_share(table, line, SHARE, &row->zone, style, share);
    quantity_columns_put(columns, table, line, style, figures, true);
    if (row->zone.kind == ZONE_OUTSIDE || row->zone.kind == ZONE_OWN_COST) {
        return;
    }
    put_excess(app, table, line, EXCESS, quantity, &row->over_median);
    put_hier_ms(table, line, HIER, &row->zone, style, figures->hier_ns);
    table_put(table, line, CALLS, style, readout_count(figures->calls).text);
    table_put(table, line, LONGEST, style, readout_ms(row->call_max_ns).text);
    bool per_call = app_lacks_frames(app);
    if (per_call ? row->per_call_ns.count : row->per_frame_ns.count) {
        table_put(
            table, line, P99, style,
            readout_ms(per_call ? row->per_call_ns.at[CALL_P99] : row->per_frame_ns.p99).text);
    }
    if (row->recursion > 0) {
        table_put(table, line, DEPTH, style, readout_short(row->recursion).text);
    }
    put_heat(table_cell(table, line, HEAT), row->heat,
             emphasis_heat_matters(&app->answer.summary, row, quantity_is_hier(quantity)));
    put_history(app, table_cell(table, line, HISTORY), row);
}

static void click_heading(struct app *app, uint64_t quantity)
{
    app->quantity = (uint32_t)quantity;
}

static void draw_headings(struct app *app, const struct table *table,
                          const struct quantity_columns *columns, struct pen line)
{
    static const int sortable[] = {SELF, HIER, CALLS};
    table_put_header(table, line);
    zone_list_put_heading(app, table_cell(table, line, NAME));
    for (uint64_t quantity = 0; quantity <= QUANTITY_CALLS; quantity++) {
        struct pen cell = table_cell(table, line, sortable[quantity]);
        hotspot_add(app, &cell, click_heading, quantity);
    }
    for (size_t i = 0; i < columns->shown.count; i++) {
        struct pen cell = table_cell(table, line, QUANTITIES + (int)i);
        hotspot_add(app, &cell, click_heading, columns->shown.items[i]);
    }
}

static void draw(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    zone_pane_draw(app, rect_take_bottom(&area, zone_pane_height(app)));
    struct quantity_columns columns;
    struct table table = lay_out(app, area.width, &columns);
    draw_headings(app, &table, &columns, app_pen(app, rect_take_top(&area, 1), 0));
    struct diff diff;
    bool compares = comparison_make(app, &diff);
    int line = 0;
    for (; line < list_height(app) && (size_t)line < answer->zones.count; line++) {
        const struct zone_row *row = &answer->zones.items[line];
        struct pen pen = zone_list_row(app, app_pen(app, area, line), row);
        draw_row(app, &table, &columns, pen, row);
        if (compares) {
            comparison_put(&table, pen, BASE, &diff, diff_find(&diff, row->zone.key));
        }
    }
    if (answer->zones.count == 0) {
        zone_list_explain_empty(app, app_pen(app, area, 0));
    }
    line = MAX(line, 1);
    for (size_t i = 0; i < answer->own_rows.count && line < area.height; i++) {
        draw_row(app, &table, &columns, app_pen(app, area, line++), &answer->own_rows.items[i]);
    }
}

const struct view zones_view = {"Zones", 200, ask, adopt, draw, act, NULL};
