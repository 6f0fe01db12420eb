/* Zones, with --diff: all zones of both runs, the largest change first. */
#include "viewer/top/parts/comparison.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/parts/zone_list.h"
#include "viewer/top/screen/table.h"
#include "viewer/top/views/view.h"

enum { NAME, NOW, BASE, CHANGE, CHANGE_PERCENT, BASIS };

static int list_height(const struct app *app)
{
    return app->layout.body.height - 2;
}

/* A ranking by change needs every zone, and so this is the one view that fetches them all. */
static void ask(const struct app *app, struct query *query)
{
    (void)app;
    query->parts |= PART_ZONES | PART_PERCENTILES;
    query->min_self_ns = query->min_hier_ns = 0; /* or those below would seem to be gone */
}

static struct rows rows_of(struct app *app, struct diff *diff)
{
    if (!comparison_make(app, diff)) {
        *diff = (struct diff){0};
    }
    size_t kept = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        if (app_filter_passes(app, &diff->rows.items[i].zone)) {
            diff->rows.items[kept++] = diff->rows.items[i];
        }
    }
    diff->rows.count = kept;
    return ROWS_OF(diff->rows, struct diff_row, zone.key, whole_list(diff->rows.count),
                   list_height(app));
}

static void adopt(struct app *app)
{
    struct cursor *cursor = &app->views.changes.cursor;
    struct diff diff;
    comparison_prepare(app);
    *cursor = app->zone_chosen ? (struct cursor){app->zone, cursor->index, cursor->offset}
                               : (struct cursor){0};
    cursor_settle(cursor, rows_of(app, &diff));
    app->zone = cursor->key;
}

static bool act(struct app *app, enum gesture gesture)
{
    struct diff diff;
    if (gesture == GESTURE_ENTER) {
        zone_list_open_call_graph(app);
    } else if (gesture == GESTURE_BACK) {
        app->views.changes.shown = false;
    } else if (cursor_move(&app->views.changes.cursor, rows_of(app, &diff), gesture)) {
        app_select_zone(app, app->views.changes.cursor.key);
    }
    return true;
}

static void draw_row(const struct table *table, struct pen line, const struct diff *diff,
                     const struct diff_row *row)
{
    struct pen cell = table_cell(table, line, NAME);
    pen_split(&cell, 1);
    put_zone(&cell, &row->zone);
    if (row->presence != DIFF_VANISHED) {
        table_put(table, line, NOW, PLAIN,
                  quantity_cell(diff->quantity, row->now.of[diff->quantity]).text);
    }
    comparison_put(table, line, BASE, diff, row);
    cell = table_cell(table, line, BASIS);
    putf(&cell, QUIET, " %s%s", row->per_frame ? "per frame" : "in all",
         row->within_noise ? ", noise" : "");
}

static void draw(struct app *app, struct rect area)
{
    struct diff diff;
    struct rows rows = rows_of(app, &diff);
    if (rows.count == 0) {
        zone_list_explain_empty(app, app_pen(app, area, 1));
        return;
    }
    struct row_range shown = cursor_shown(&app->views.changes.cursor, rows);
    int name_width = 0;
    for (size_t i = shown.first; i < shown.end; i++) {
        name_width = MAX(name_width, zone_name_width(&diff.rows.items[i].zone) + 3);
    }
    struct quantity_label heading = quantity_heading(diff.quantity);
    struct table table = {{
        [NAME] = {"   ZONE", name_width, 0, 8, false},
        [NOW] = {heading.text, MAX(text_width(heading.text) + 1, 9), 0, 0, false},
        [BASE] = {"BASE", 9, 0, 0, false},
        [CHANGE] = {"CHANGE", 10, 0, 0, true},
        [CHANGE_PERCENT] = {"±%", 8, 0, 0, false},
        [BASIS] = {"", 18, 1, 0, false},
    }};
    table_fit(&table, area.width);
    table_put_header(&table, app_pen(app, area, 0));
    struct diff_row whole = diff.frame;
    whole.zone =
        (struct zone_info){.name = diff.per_frame ? "(frame)" : "(run)", .kind = ZONE_OUTSIDE};
    draw_row(&table, app_pen(app, area, 1), &diff, &whole);
    for (size_t i = shown.first; i < shown.end; i++) {
        const struct diff_row *row = &diff.rows.items[i];
        struct pen line = app_pen(app, area, 2 + (int)(i - shown.first));
        draw_row(&table,
                 hotspot_row(app, line, row->zone.key == app->zone, app_select_zone, row->zone.key),
                 &diff, row);
    }
}

const struct view changes_view = {"Zones", 1000, ask, adopt, draw, act, NULL};
