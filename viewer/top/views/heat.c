/* Heat: zones down, frames across, each against its own usual. A hitch's cause is a red cell. */
#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/parts/zone_list.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/view.h"

static int list_height(const struct app *app)
{
    return app->layout.body.height - 1;
}

static void ask(const struct app *app, struct query *query)
{
    zone_list_ask(app, query, list_height(app));
}

static void adopt(struct app *app)
{
    zone_list_adopt(app, list_height(app));
}

static bool act(struct app *app, enum gesture gesture)
{
    return zone_list_act(app, gesture, list_height(app));
}

/* A cell's height says how many times its usual the zone took. */
static const struct {
    double ratio;
    const char *glyph, *label;
} heights[] = {
    {0, "▁", "usual"},
    {1.3, "▃", "1.3×"},
    {2, "▅", "2×"},
    {4, "▇", "4×"},
};

/* Its colour says what that added, as a share of the frame's budget. */
static const struct {
    double share;
    uint32_t color;
    const char *label;
} colors[] = {
    {0, COLOR_QUIET, ""},
    {0.01, COLOR_ACCENT, "1%"},
    {0.05, COLOR_WARNING, "5%"},
    {0.25, COLOR_BAD, "25%"},
};

enum { HEIGHTS = sizeof heights / sizeof *heights, COLORS = sizeof colors / sizeof *colors };

static void draw_legend(const struct app *app, struct pen pen)
{
    zone_list_put_heading(app, pen_split(&pen, app->layout.gutter));
    putf(&pen, QUIET, "%s in each frame:", quantity_title(app->asked.quantity, "").text);
    for (size_t i = 0; i < HEIGHTS; i++) {
        put_whole(&pen, QUIET, " %s %s", heights[i].glyph, heights[i].label);
    }
    if (quantity_is_time(app->asked.quantity) && pen_room(&pen) >= 40) {
        put(&pen, QUIET, ", adding");
        for (size_t i = 1; i < COLORS; i++) {
            putf(&pen, INK(colors[i].color), " ▇ %s", colors[i].label);
        }
        put(&pen, QUIET, " of a frame");
    }
}

/* The median of the frames in sight. */
static double usual_of(struct app *app, const struct zone_row *row, size_t columns)
{
    double *values = arena_array(&app->scratch, columns, sizeof *values);
    size_t count = 0;
    for (size_t x = 0; values != NULL && x < columns; x++) {
        if (!(app->answer.columns.items[x].frame.marks & MARK_EMPTY)) {
            values[count++] = row->history.items[x];
        }
    }
    return emphasis_quantile(values, count, 0.5);
}

static uint32_t color_of(const struct app *app, const struct frame_info *frame, double excess)
{
    if (!quantity_is_time(app->asked.quantity)) {
        return COLOR_ACCENT;
    }
    double budget_ns = app_budget_ns(app);
    double share = share_of(excess, budget_ns > 0 ? budget_ns : (double)frame->length_ns);
    bool may_be_red = emphasis_is_late((double)frame->length_ns, budget_ns);
    size_t level = may_be_red ? COLORS - 1 : COLORS - 2;
    while (level > 0 && share < colors[level].share) {
        level--;
    }
    return colors[level].color;
}

static void draw_cells(struct app *app, struct pen pen, const struct zone_row *row)
{
    size_t columns = MIN(row->history.count, app->answer.columns.count);
    double usual = usual_of(app, row, columns);
    for (size_t x = 0; x < columns; x++) {
        const struct frame_info *frame = &app->answer.columns.items[x].frame;
        double value = row->history.items[x];
        struct pen cell = pen_split(&pen, 1);
        if (!(frame->marks & MARK_EMPTY)) {
            hotspot_add(app, &cell, moment_show_frame, frame->number);
        }
        size_t level = HEIGHTS - 1;
        while (level > 0 && value < usual * heights[level].ratio) {
            level--;
        }
        bool is_calm = level == 0 || row->zone.flags & ZONE_WAIT || frame->marks & MARK_STARTUP;
        graph_put_cell(app, &cell, x, is_calm ? QUIET : INK(color_of(app, frame, value - usual)),
                       value > 0 ? heights[level].glyph : " ");
    }
}

static void draw(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    draw_legend(app, app_pen(app, rect_take_top(&area, 1), 0));
    for (int line = 0; line < area.height && (size_t)line < answer->zones.count; line++) {
        const struct zone_row *row = &answer->zones.items[line];
        struct pen pen = app_pen(app, area, line);
        struct pen label = zone_list_row(app, graph_gutter(app, &pen, "│"), row);
        pen_split(&label, 1);
        put_zone(&label, &row->zone);
        draw_cells(app, pen, row);
    }
    if (answer->zones.count == 0) {
        zone_list_explain_empty(app, app_pen(app, area, 0));
    }
}

/* Every cell moves with each refresh, so it takes fewer of them. */
const struct view heat_view = {"Heat", 1000, ask, adopt, draw, act, NULL};
