#include "viewer/top/parts/graph.h"

#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/state/moment.h"

#include <math.h>

/* Whether a column only widens the bar to its left. */
static bool repeats(const struct answer *answer, size_t index)
{
    const struct column *columns = answer->columns.items;
    return index > 0 && columns[index].frame.number == columns[index - 1].frame.number &&
           !(columns[index - 1].frame.marks & MARK_EMPTY);
}

/* Without frames, the upper graph is of the selected zone's longest call, and the lower its rate.
 */
static double value_of(const struct app *app, const struct column *column, bool is_lower)
{
    if (app_lacks_frames(app)) {
        return is_lower ? column->traffic.calls_per_second : column->traffic.longest_ns;
    }
    return is_lower ? column->zone_value : (double)column->frame.length_ns;
}

/* Start-up sets the scale only while it is alone. */
static double ceiling_of(struct app *app, bool of_zone)
{
    const struct answer *answer = &app->answer;
    double *values = arena_array(&app->scratch, answer->columns.count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; values != NULL && i < answer->columns.count; i++) {
        const struct column *column = &answer->columns.items[i];
        if (!repeats(answer, i) &&
            (!(column->frame.marks & MARK_STARTUP) || answer->summary.frames <= 1)) {
            values[count++] = value_of(app, column, of_zone);
        }
    }
    return emphasis_ceiling(values, count);
}

void graph_ease(struct app *app)
{
    double frame_ns = ceiling_of(app, false);
    /* A budget far above all frames would flatten them as an outlier does. */
    if (app_budget_ns(app) < 4 * frame_ns) {
        frame_ns = fmax(frame_ns, app_budget_ns(app) * 1.15);
    }
    /* Another zone or quantity is another graph, not a new range of the same one. */
    uint64_t subject = app->answer.selected.zone.key + app->asked.quantity;
    if (subject != app->zone_scale_subject) {
        app->zone_scale_subject = subject;
        app->zone_scale = (struct eased_scale){0};
        app->frame_scale = app_lacks_frames(app) ? app->zone_scale : app->frame_scale;
    }
    easing_step(&app->frame_scale, emphasis_round_up(frame_ns), clock_now_ms());
    easing_step(&app->zone_scale, emphasis_round_up(ceiling_of(app, true)), clock_now_ms());
}

bool graph_is_easing(const struct app *app)
{
    return app->frame_scale.shown != app->frame_scale.target ||
           app->zone_scale.shown != app->zone_scale.target;
}

const struct column *graph_hovered_column(const struct app *app)
{
    const struct layout *layout = &app->layout;
    int index = app->mouse.x - layout->gutter;
    if (!app->mouse.present || app->mouse.y < layout->graph.y || app->mouse.y > layout->axis.y ||
        index < 0 || (size_t)index >= app->answer.columns.count) {
        return NULL;
    }
    const struct column *column = &app->answer.columns.items[index];
    return column->frame.marks & MARK_EMPTY ? NULL : column;
}

struct pen graph_gutter(const struct app *app, struct pen *line, const char *edge)
{
    struct pen label = pen_split(line, app->layout.gutter - 1);
    line->base = PLAIN;
    put(line, QUIET, edge);
    return label;
}

static bool is_marked(const struct app *app, size_t index)
{
    const struct answer *answer = &app->answer;
    const struct column *hovered = graph_hovered_column(app);
    return index < answer->columns.count &&
           ((hovered != NULL &&
             hovered->frame.number == answer->columns.items[index].frame.number &&
             !(answer->columns.items[index].frame.marks & MARK_EMPTY)) ||
            moment_covers(app, &answer->columns.items[index]));
}

void graph_put_cell(const struct app *app, struct pen *pen, size_t column, struct style style,
                    const char *glyph)
{
    bool marked = is_marked(app, column);
    if (marked && pen->theme->colors > 0) {
        style.foreground = style.background ? style.background : style.foreground;
        style.background = COLOR_SELECTION;
        if (style.foreground == COLOR_ACCENT || style.foreground == COLOR_QUIET) {
            style.foreground = COLOR_ON_DARK;
        }
    } else if (marked) {
        /* A reversed bar would vanish, so a line marks the column, and the axis is reversed. */
        style.attributes |= pen->y == app->layout.axis.y ? REVERSED : BOLD;
        glyph = *glyph == ' ' ? "│" : glyph;
    }
    put(pen, style, glyph);
}

static void draw_scale(struct pen label, struct style style, const char *text)
{
    pen_split(&label, 1);
    put_right(&label, PLAIN, " ");
    put_right(&label, style, text);
}

/* For a mark that must not make its bar look shorter. */
static struct style on_bar(const struct theme *theme, uint32_t color)
{
    return theme->colors > 0 && color != COLOR_QUIET ? (struct style){COLOR_ON_BRIGHT, color, 0}
                                                     : INK(color);
}

static void put_zone_label(struct pen label, const struct zone_info *zone)
{
    if (zone->key != 0) {
        pen_split(&label, MAX(pen_room(&label) -
                                  text_width(zone_name_in(zone, pen_room(&label) - 4).text) - 3,
                              1));
        put_zone(&label, zone);
    }
}

static void draw_frame_line(struct app *app, int line, int budget_line, double budget_ns)
{
    struct rect area = app->layout.graph;
    struct pen pen = app_pen(app, area, line);
    struct pen label = graph_gutter(app, &pen, line == 0 || line == budget_line ? "┤" : "│");
    char text[64];
    if (line == budget_line) {
        snprintf(text, sizeof text, "budget %s", readout_duration(budget_ns).text);
        draw_scale(label, QUIET, text);
    } else if (line == 0) {
        snprintf(text, sizeof text, "%s %s", app_lacks_frames(app) ? "latency" : "frame",
                 readout_duration(app->frame_scale.shown).text);
        draw_scale(label, PLAIN, text);
    }
    if (line == area.height - 1 && line != budget_line && app_lacks_frames(app)) {
        put_zone_label(label, &app->answer.selected.zone);
    }
    if (line == 1 && budget_line < 0 && budget_ns > 0) {
        snprintf(text, sizeof text, "budget %s ↑", readout_duration(budget_ns).text);
        draw_scale(label, QUIET, text);
    }
    for (size_t i = 0; i < app->answer.columns.count; i++) {
        const struct frame_info *frame = &app->answer.columns.items[i].frame;
        double length_ns = value_of(app, &app->answer.columns.items[i], false);
        const char *glyph =
            bar_glyph(share_of(length_ns, app->frame_scale.shown), line, area.height);
        uint32_t color = frame->marks & MARK_STARTUP                               ? COLOR_QUIET
                         : emphasis_is_red(frame, budget_ns)                       ? COLOR_BAD
                         : budget_ns > 0 && emphasis_is_late(length_ns, budget_ns) ? COLOR_WARNING
                                                                                   : COLOR_ACCENT;
        bool is_cut = length_ns > app->frame_scale.shown;
        struct style style = INK(color);
        if (line == 0 && is_cut) {
            glyph = "↑";
            style = on_bar(pen.theme, color);
        } else if (line == is_cut && frame->marks & MARK_MESSAGE && !repeats(&app->answer, i)) {
            glyph = "◆";
            style = is_cut ? on_bar(pen.theme, color) : INK(COLOR_GOOD);
        } else if (line == budget_line && *glyph == ' ') {
            glyph = fmod(share_of(budget_ns, app->frame_scale.shown) * area.height, 1) < 0.25 ? "_"
                                                                                              : "╌";
            style = QUIET;
        }
        graph_put_cell(app, &pen, i, style, glyph);
    }
}

static void draw_zone_line(struct app *app, int line)
{
    const struct zone_info *zone = &app->answer.selected.zone;
    int height = app->layout.zone_graph.height;
    struct pen pen = app_pen(app, app->layout.zone_graph, line);
    struct pen label = graph_gutter(app, &pen, "│");
    if (zone->key == 0) {
        return;
    }
    if (app_lacks_frames(app)) {
        char text[64];
        snprintf(text, sizeof text, "calls/s %s", readout_short(app->zone_scale.shown).text);
        draw_scale(label, PLAIN, line == 0 ? text : "");
    } else if (line == height - 1) {
        put_zone_label(label, zone);
    } else {
        char text[96];
        snprintf(text, sizeof text, "%s %s", quantity_title(app->asked.quantity, "").text,
                 quantity_text(app->asked.quantity, app->zone_scale.shown).text);
        draw_scale(label, QUIET, text);
    }
    for (size_t i = 0; i < app->answer.columns.count; i++) {
        double share =
            share_of(value_of(app, &app->answer.columns.items[i], true), app->zone_scale.shown);
        /* A little short, so that it does not touch the frames above it. */
        graph_put_cell(app, &pen, i, INK(zone_color(zone)),
                       line == 0 && share > 1
                           ? "↑"
                           : bar_glyph(fmin(share, 1) * (1 - 0.25 / height), line, height));
    }
}

static double axis_span_ns(const struct answer *answer)
{
    uint64_t first_ns = UINT64_MAX;
    uint64_t last_ns = 0;
    for (size_t i = 0; i < answer->columns.count; i++) {
        const struct frame_info *frame = &answer->columns.items[i].frame;
        if (!(frame->marks & MARK_EMPTY)) {
            first_ns = MIN(first_ns, frame->start_unix_ns);
            last_ns = MAX(last_ns, frame->start_unix_ns + frame->length_ns);
        }
    }
    return last_ns > first_ns ? (double)(last_ns - first_ns) : 0;
}

static void draw_axis(struct app *app)
{
    struct pen pen = app_pen(app, app->layout.axis, 0);
    char text[64];
    int size = snprintf(text, sizeof text, "%s", readout_duration(axis_span_ns(&app->answer)).text);
    if (app->asked.axis.frames_per_column > 1) {
        snprintf(text + size, sizeof text - (size_t)size,
                 app->layout.gutter >= 28 ? ", %u frames a bar" : " at 1:%u",
                 app->asked.axis.frames_per_column);
    }
    draw_scale(graph_gutter(app, &pen, "└"), QUIET, text);
    for (size_t i = 0; i < app->answer.columns.count; i++) {
        const struct frame_info *frame = &app->answer.columns.items[i].frame;
        uint32_t marks = repeats(&app->answer, i) ? 0 : frame->marks;
        const char *glyph = marks & MARK_TIMELINE ? "▲"
                            : marks & MARK_HITCH  ? "△"
                            : marks & MARK_GAP    ? "×"
                                                  : "─";
        uint32_t color = marks && emphasis_is_red(frame, app_budget_ns(app)) ? COLOR_BAD
                         : marks & (MARK_TIMELINE | MARK_HITCH)              ? COLOR_ACCENT
                         : marks & MARK_GAP                                  ? COLOR_WARNING
                                                                             : COLOR_QUIET;
        graph_put_cell(app, &pen, i, INK(color), glyph);
    }
}

void graph_draw(struct app *app)
{
    int height = app->layout.graph.height;
    double budget_ns = app_budget_ns(app);
    int budget_line = -1;
    if (budget_ns > 0 && budget_ns <= fmax(app->frame_scale.shown, app->frame_scale.target)) {
        double lines_below = floor(share_of(budget_ns, app->frame_scale.shown) * height);
        budget_line = height - 1 - (int)fmin(lines_below, height - 1);
    }
    for (int line = 0; line < height; line++) {
        draw_frame_line(app, line, budget_line, budget_ns);
    }
    for (int line = 0; line < app->layout.zone_graph.height; line++) {
        draw_zone_line(app, line);
    }
    draw_axis(app);
    const struct column *hovered = graph_hovered_column(app);
    if (hovered != NULL) {
        app->mouse.on_click = moment_show_frame;
        app->mouse.value = hovered->frame.number;
    }
}
