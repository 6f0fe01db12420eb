#include "viewer/top/parts/zone_pane.h"

#include "viewer/top/parts/zone_label.h"

#include <inttypes.h>
#include <math.h>

enum { SHORT_PANE = 3, TALL_PANE = 7, FIGURES_WIDTH = 72, MAX_HISTOGRAM_WIDTH = 256 };

int zone_pane_height(const struct app *app)
{
    int room = app->layout.body.height;
    if (app->views.zones.pane_hidden || room < 12) {
        return 0;
    }
    return room >= 26 && app->layout.body.width >= FIGURES_WIDTH + 30 ? TALL_PANE : SHORT_PANE;
}

/* Bars on a logarithmic scale, so that the one slow frame shows beside a thousand usual ones. */
static void draw_histogram(const struct app *app, struct rect area)
{
    const struct histogram_bin *bins = app->answer.histogram.items;
    size_t count = app->answer.histogram.count;
    double heights[MAX_HISTOGRAM_WIDTH] = {0};
    size_t width = (size_t)MIN(MAX(area.width, 1), MAX_HISTOGRAM_WIDTH);
    double span_ns = bins[count - 1].to_ns;
    for (size_t i = 0; i < count; i++) {
        int first = scaled(share_of(bins[i].from_ns, span_ns), (int)width);
        int end = scaled(share_of(bins[i].to_ns, span_ns), (int)width);
        first = MIN(first, (int)width - 1);
        for (int x = first; x < MAX(end, first + 1); x++) {
            heights[x] += (double)bins[i].count;
        }
    }
    double top = log1p(largest(heights, width));
    for (int line = 0; line < area.height; line++) {
        struct pen pen = app_pen(app, area, line);
        for (size_t x = 0; x < width; x++) {
            bool is_floor = heights[x] == 0 && line == area.height - 1;
            put(&pen, is_floor ? QUIET : INK(zone_color(&app->answer.selected.zone)),
                is_floor ? "_" : bar_glyph(share_of(log1p(heights[x]), top), line, area.height));
        }
    }
}

static struct readout histogram_end(const struct answer *answer)
{
    return readout_duration(answer->histogram.items[answer->histogram.count - 1].to_ns);
}

static void draw_histogram_in_line(const struct app *app, struct pen *pen)
{
    enum { BARS = 16, WIDTH = BARS + 32 };
    if (app->answer.histogram.count == 0 || pen_room(pen) < WIDTH) {
        return;
    }
    put_right(pen, QUIET, " ");
    put_right(pen, QUIET, histogram_end(&app->answer).text);
    pen->end -= BARS + 2;
    draw_histogram(app, (struct rect){pen->end + 1, pen->y, BARS, 1});
    put_right(pen, QUIET, "0");
    put_right(pen, QUIET, " ");
}

static void draw_histogram_beside(const struct app *app, struct rect area)
{
    if (app->answer.histogram.count == 0) {
        return;
    }
    struct pen scale = app_pen(app, rect_take_bottom(&area, 1), 0);
    draw_histogram(app, area);
    put(&scale, QUIET, "0");
    put_right(&scale, QUIET, histogram_end(&app->answer).text);
    const char *label = " frames by hier time ";
    pen_split(&scale, (pen_room(&scale) - text_width(label)) / 2);
    put_whole(&scale, QUIET, "%s", label);
}

static void put_figure(struct pen *pen, const char *label, double ns)
{
    putf(pen, QUIET, "  %s ", label);
    put(pen, PLAIN, readout_duration(ns).text);
}

static void draw_figures(const struct app *app, struct rect area, const struct zone_row *row)
{
    const struct distribution *frames = &row->per_frame_ns;
    struct pen pen = app_pen(app, area, 0);
    put(&pen, PLAIN, " per frame");
    if (frames->count > 0) {
        put_figure(&pen, "p50", frames->p50);
        put_figure(&pen, "p95", frames->p95);
        put_figure(&pen, "p99", frames->p99);
        put_figure(&pen, "max", frames->max);
    } else {
        put(&pen, QUIET, "  it ran in none of the counted frames");
    }
    pen = app_pen(app, area, 1);
    put(&pen, PLAIN, " per call ");
    put_figure(&pen, "mean", row->call_mean_ns);
    put_figure(&pen, "longest", row->call_max_ns);
    if (row->recursion > 0) {
        putf(&pen, PLAIN, "  recurses %u deep", row->recursion);
    }
    pen = app_pen(app, area, 3);
    putf(&pen, PLAIN, " It ran in %" PRIu64 " of %" PRIu64 " frames, with a mean of %s.",
         frames->count, app->answer.summary.frame_ns.count, readout_duration(frames->mean).text);
    pen = app_pen(app, area, 4);
    if (row->distorted) {
        putf(&pen, INK(COLOR_WARNING), " Measuring a call takes %s, which distorts these times.",
             readout_duration(app->answer.summary.zone_cost_ns).text);
    } else if (row->zone.flags & ZONE_WAIT) {
        put(&pen, QUIET, " This is time spent waiting, not working.");
    }
}

void zone_pane_draw(struct app *app, struct rect area)
{
    const struct zone_row *row = &app->answer.selected;
    if (row->zone.key == 0 || area.height == 0) {
        return;
    }
    bool tall = area.height == TALL_PANE;
    struct pen title = app_pen(app, rect_take_top(&area, 1), 0);
    put_title(&title, BOLD_INK(zone_color(&row->zone)), row->zone.name);
    if (tall) {
        int width = MIN(area.width - FIGURES_WIDTH - 2, 80);
        draw_histogram_beside(app,
                              (struct rect){area.x + FIGURES_WIDTH, area.y, width, area.height});
        area.width = FIGURES_WIDTH;
    } else {
        draw_histogram_in_line(app, &title);
    }
    put_zone_source(&title, PLAIN, &row->zone);
    put_rule(&title);
    draw_figures(app, area, row);
}
