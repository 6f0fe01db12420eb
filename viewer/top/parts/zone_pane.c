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

struct histogram_axis {
    const struct histogram_bin *bins;
    size_t count;
    bool of_calls; /* those span powers of ten, so their axis is logarithmic too */
    double from_ns, to_ns;
};

static struct histogram_axis axis_of(const struct answer *answer, bool of_calls)
{
    struct histogram_axis axis = {of_calls ? answer->call_histogram.items : answer->histogram.items,
                                  of_calls ? answer->call_histogram.count : answer->histogram.count,
                                  of_calls, 0, 0};
    if (axis.count > 0) {
        axis.to_ns = axis.bins[axis.count - 1].to_ns;
        axis.from_ns = of_calls ? fmax(fmin(axis.bins[0].from_ns, axis.to_ns / 4), 1) : 0;
    }
    return axis;
}

static int column_at(const struct histogram_axis *axis, double ns, int width)
{
    return scaled(axis->of_calls
                      ? share_of(log(fmax(ns, 1) / axis->from_ns), log(axis->to_ns / axis->from_ns))
                      : share_of(ns, axis->to_ns),
                  width);
}

/* Bars on a logarithmic scale, so that the one slow frame shows beside a thousand usual ones. */
static void draw_histogram(const struct app *app, struct rect area,
                           const struct histogram_axis *axis)
{
    double heights[MAX_HISTOGRAM_WIDTH] = {0};
    size_t width = (size_t)MIN(MAX(area.width, 1), MAX_HISTOGRAM_WIDTH);
    for (const struct histogram_bin *bin = axis->bins; bin < axis->bins + axis->count; bin++) {
        int first = MIN(column_at(axis, bin->from_ns, (int)width), (int)width - 1);
        int end = column_at(axis, bin->to_ns, (int)width);
        for (int x = first; x < MAX(end, first + 1); x++) {
            heights[x] += (double)bin->count;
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

static struct readout start_of(const struct histogram_axis *axis)
{
    return axis->of_calls ? readout_duration(axis->from_ns) : (struct readout){"0"};
}

static void draw_histogram_in_line(const struct app *app, struct pen *pen,
                                   struct histogram_axis axis)
{
    enum { BARS = 16, WIDTH = BARS + 32 };
    if (axis.count == 0 || pen_room(pen) < WIDTH) {
        return;
    }
    put_right(pen, QUIET, " ");
    put_right(pen, QUIET, readout_duration(axis.to_ns).text);
    pen->end -= BARS + 2;
    draw_histogram(app, (struct rect){pen->end + 1, pen->y, BARS, 1}, &axis);
    put_right(pen, QUIET, start_of(&axis).text);
    put_right(pen, QUIET, axis.of_calls ? " calls " : " ");
}

static void draw_histogram_beside(const struct app *app, struct rect area,
                                  struct histogram_axis axis)
{
    if (axis.count == 0) {
        return;
    }
    struct pen scale = app_pen(app, rect_take_bottom(&area, 1), 0);
    draw_histogram(app, area, &axis);
    put(&scale, QUIET, start_of(&axis).text);
    put_right(&scale, QUIET, readout_duration(axis.to_ns).text);
    const char *label = axis.of_calls ? " calls, log scale " : " frames by hier time ";
    pen_split(&scale, (pen_room(&scale) - text_width(label)) / 2);
    put_whole(&scale, QUIET, "%s", label);
}

/* A zone that is called once a frame would show the same twice. */
static void draw_histograms(const struct app *app, struct rect area)
{
    struct histogram_axis frames = axis_of(&app->answer, false);
    struct histogram_axis calls = axis_of(&app->answer, true);
    const struct zone_row *row = &app->answer.selected;
    if (app_lacks_frames(app)) {
        draw_histogram_beside(app, area, calls.count ? calls : frames);
        return;
    }
    if (row->per_call_ns.count > row->per_frame_ns.count + 2) {
        draw_histogram_beside(app, rect_take_bottom(&area, area.height / 2), calls);
    }
    draw_histogram_beside(app, area, frames);
}

static void put_figure(struct pen *pen, const char *label, double ns)
{
    putf(pen, QUIET, "  %s ", label);
    put(pen, PLAIN, readout_duration(ns).text);
}

static void draw_frame_figures(const struct app *app, struct rect area, const struct zone_row *row)
{
    const struct distribution *frames = &row->per_frame_ns;
    struct pen pen = app_pen(app, area, 0);
    put(&pen, PLAIN, " per frame");
    if (app->answer.summary.stretch.has_aged) {
        put(&pen, QUIET, "  not known, as frames of this stretch have aged out");
        return;
    }
    if (frames->count > 0) {
        put_figure(&pen, "p50", frames->p50);
        put_figure(&pen, "p95", frames->p95);
        put_figure(&pen, "p99", frames->p99);
        put_figure(&pen, "max", frames->max);
    } else {
        put(&pen, QUIET, "  it ran in none of the counted frames");
    }
    pen = app_pen(app, area, 3);
    putf(&pen, PLAIN, " It ran in %" PRIu64 " of %" PRIu64 " frames, with a mean of %s.",
         frames->count, app->answer.summary.frame_ns.count, readout_duration(frames->mean).text);
}

static void draw_figures(const struct app *app, struct rect area, const struct zone_row *row)
{
    bool has_frames = !app_lacks_frames(app);
    if (has_frames) {
        draw_frame_figures(app, area, row);
    }
    struct pen pen = app_pen(app, area, has_frames);
    put(&pen, PLAIN, " per call ");
    if (row->call_mean_ns == 0 && row->call_max_ns == 0 && row->figures.hier_ns > 0) {
        put(&pen, QUIET, "  no call has ended");
    } else {
        put_figure(&pen, "mean", row->call_mean_ns);
        put_figure(&pen, "longest", row->call_max_ns);
    }
    if (row->recursion > 0) {
        putf(&pen, PLAIN, "  recurses %u deep", row->recursion);
    }
    /* A short pane has no line for them beside those of the frames. */
    bool has_line = has_frames + 1 < area.height;
    if (has_line) {
        pen = app_pen(app, area, has_frames + 1);
        put(&pen, PLAIN, "          ");
    }
    for (size_t i = 0; row->per_call_ns.count > 0 && i < CALL_PERCENTILES; i++) {
        if (has_line || ((i == CALL_P50 || i == CALL_P99) && pen_room(&pen) > 14)) {
            put_figure(&pen, CALL_PERCENTILE_ROWS[i].title, row->per_call_ns.at[i]);
        }
    }
    pen = app_pen(app, area, 4);
    if (row->distorted) {
        putf(&pen, INK(COLOR_WARNING), " Measuring a call takes %s, which distorts these times.",
             readout_duration(app->answer.summary.zone_cost_ns).text);
    } else if (row->zone.flags & ZONE_TASK) {
        put(&pen, QUIET, " A task has calls, and no share of a thread's time.");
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
        draw_histograms(app, (struct rect){area.x + FIGURES_WIDTH, area.y, width, area.height});
        area.width = FIGURES_WIDTH;
    } else {
        draw_histogram_in_line(
            app, &title,
            axis_of(&app->answer, app_lacks_frames(app) && app->answer.call_histogram.count > 0));
    }
    put_zone_source(&title, PLAIN, &row->zone);
    put_rule(&title);
    draw_figures(app, area, row);
}
