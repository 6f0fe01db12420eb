/* Heat: zones down, frames across. A hitch is a stripe, and its cause a bright cell. */
#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/parts/zone_list.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/view.h"

#include <math.h>

enum { LEVELS = 8 };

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

struct shade {
    uint32_t color;
    const char *glyph;
};

/* Low levels let the background through, dark or light. With few colours, all levels do. */
static struct shade shade_of(const struct theme *theme, int level, bool top_line)
{
    static const uint32_t ramp[LEVELS + 1] = {0,        0x5f5fd7, 0x5f5fd7, 0x875fd7, 0xaf00af,
                                              0xd7005f, 0xff0000, 0xff8700, 0xffd700};
    static const char *const shades[] = {" ", "░", "▒", "▓", "█"};
    static const uint32_t basic[] = {COLOR_DEFAULT, COLOR_ACCENT, COLOR_ACCENT, COLOR_WARNING,
                                     COLOR_BAD};
    bool rich = theme->colors >= 256 && theme->unicode;
    int shade = (level + 1) / 2;
    return (struct shade){rich && level > 0 ? COLOR_RGB | ramp[level] : basic[shade],
                          !rich       ? shades[shade]
                          : level < 3 ? shades[level]
                          : top_line  ? "▇"
                                      : "█"};
}

/* One scale for all rows. Waiting and start-up would flatten the rest, and so do not set it. */
static double hottest_value(const struct answer *answer)
{
    double working = 0;
    double any = 0;
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        for (size_t x = 0; x < MIN(row->history.count, answer->columns.count); x++) {
            any = fmax(any, row->history.items[x]);
            if (!(row->zone.flags & ZONE_WAIT) &&
                !(answer->columns.items[x].frame.marks & MARK_STARTUP)) {
                working = fmax(working, row->history.items[x]);
            }
        }
    }
    return working > 0 ? working : any;
}

static void draw_legend(const struct app *app, struct pen pen, double top)
{
    zone_list_put_heading(app, pen_split(&pen, app->layout.gutter + 8));
    putf(&pen, QUIET, "%s in each frame: 0 ", quantity_title(app->asked.quantity, "").text);
    for (int level = 1; level <= LEVELS; level++) {
        struct shade shade = shade_of(pen.theme, level, true);
        put(&pen, INK(shade.color), shade.glyph);
    }
    putf(&pen, QUIET, " %s", quantity_text(app->asked.quantity, top).text);
}

static void draw_cells(struct app *app, struct pen pen, const struct zone_row *row, double top,
                       bool top_line)
{
    for (size_t x = 0; x < MIN(row->history.count, app->answer.columns.count); x++) {
        double share = share_of(row->history.items[x], top);
        struct pen cell = pen_split(&pen, 1);
        const struct frame_info *frame = &app->answer.columns.items[x].frame;
        if (!(frame->marks & MARK_EMPTY)) {
            hotspot_add(app, &cell, moment_show_frame, frame->number);
        }
        int level = share > 0 ? MAX(scaled(pow(share, 0.7), LEVELS), 1) : 0;
        struct shade shade = shade_of(pen.theme, level, top_line);
        if (row->zone.flags & ZONE_WAIT) {
            shade = (struct shade){COLOR_QUIET, share > 0.5 ? "▒" : share > 0 ? "░" : " "};
        }
        graph_put_cell(app, &cell, x, INK(shade.color), shade.glyph);
    }
}

static void draw(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    double top = hottest_value(answer);
    draw_legend(app, app_pen(app, rect_take_top(&area, 1), 0), top);
    int lines_each = answer->zones.count * 2 <= (size_t)area.height ? 2 : 1;
    for (int line = 0; line < area.height && (size_t)(line / lines_each) < answer->zones.count;
         line++) {
        const struct zone_row *row = &answer->zones.items[line / lines_each];
        bool top_line = line % lines_each == 0;
        struct pen pen = app_pen(app, area, line);
        struct pen label = graph_gutter(app, &pen, "│");
        if (top_line) {
            label = zone_list_row(app, label, row);
            pen_split(&label, 1);
            put_zone(&label, &row->zone);
        }
        draw_cells(app, pen, row, top, top_line);
    }
    if (answer->zones.count == 0) {
        zone_list_explain_empty(app, app_pen(app, area, 0));
    }
}

/* Every cell moves with each refresh, so it takes fewer of them. */
const struct view heat_view = {"Heat", 1000, ask, adopt, draw, act, NULL};
