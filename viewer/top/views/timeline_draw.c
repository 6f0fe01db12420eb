#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/views/timeline.h"

#include <math.h>

enum { TICK_SPACING = 12, MIN_LANE_DEPTHS = 3 };

struct canvas {
    struct app *app;
    const struct timeline_row *timeline;
    struct time_window window;
    struct rect area; /* of the lanes */
    const struct span *selected;
};

/* The lines of a lane: one for each depth, and one more if it has messages. */
struct lane_place {
    int top, depths;
    bool has_messages, goes_deeper;
};

/* Calls of one zone, side by side and each too narrow to read, are drawn as one box. */
struct run {
    const struct span *first;
    double end_ns;
    size_t count;
};

static int column_of(const struct canvas *canvas, double offset_ns)
{
    return scaled(share_of(offset_ns - canvas->window.offset_ns, canvas->window.length_ns),
                  canvas->app->layout.columns);
}

static bool in_window(const struct canvas *canvas, uint64_t offset_ns, uint64_t length_ns)
{
    return (double)offset_ns + (double)length_ns >= canvas->window.offset_ns &&
           (double)offset_ns <= canvas->window.offset_ns + canvas->window.length_ns;
}

/* A pen from one time to another, at least one column wide. */
static struct pen pen_between(const struct canvas *canvas, int line, double from_ns, double to_ns)
{
    const struct layout *layout = &canvas->app->layout;
    int x = MIN(column_of(canvas, from_ns), layout->columns - 1);
    struct pen pen = app_pen(canvas->app, canvas->area, line);
    pen_split(&pen, layout->gutter + x);
    return pen_split(&pen, MAX(column_of(canvas, to_ns) - x, 1));
}

static const char *note_of(const struct timeline_row *timeline, const struct span *span)
{
    for (size_t i = 0; i < timeline->notes.count; i++) {
        const struct remark *note = &timeline->notes.items[i];
        if (note->channel == span->channel && note->depth == span->depth &&
            note->offset_ns >= span->offset_ns &&
            note->offset_ns - span->offset_ns < MAX(span->length_ns, 1)) {
            return note->text;
        }
    }
    return NULL;
}

static void draw_run(const struct canvas *canvas, struct run run, int line)
{
    struct app *app = canvas->app;
    const struct span *span = run.first;
    struct pen pen = pen_between(canvas, line, (double)span->offset_ns, run.end_ns);
    if (pen_room(&pen) == 0) {
        return;
    }
    const struct zone_info *zone = timeline_zone(app, span);
    const char *note =
        pen_room(&pen) > 3 && run.count == 1 ? note_of(canvas->timeline, span) : NULL;
    char label[2 * MAX_NAME_BYTES + 64];
    snprintf(label, sizeof label, "%s%s%s%s", run.count > 1 ? " " : "", zone->name,
             note ? ": " : "", note ? note : "");
    size_t size = strlen(label);
    if (run.count > 1) {
        snprintf(label + size, sizeof label - size, ", many calls");
    } else if (text_width(label) + 10 <= pen_room(&pen)) {
        snprintf(label + size, sizeof label - size, " %s",
                 readout_duration((double)span->length_ns).text);
    }
    bool selected = span == canvas->selected;
    struct style style = zone_box_style(app, zone, selected);
    uint64_t index = (uint64_t)(span - canvas->timeline->spans.items);
    style.attributes |= hotspot_add(app, &pen, timeline_click_span, index) ? UNDERLINED : 0;
    put_box(pen, style, selected, label);
}

static struct run run_of(const struct span *span)
{
    return (struct run){span, (double)span->offset_ns + (double)span->length_ns, 1};
}

static bool continues(const struct canvas *canvas, struct run run, const struct span *span)
{
    double column_ns = canvas->window.length_ns / canvas->app->layout.columns;
    return run.count > 0 && run.first->zone == span->zone && run.first != canvas->selected &&
           span != canvas->selected &&
           (double)MAX(run.first->length_ns, span->length_ns) < 2 * column_ns &&
           (double)span->offset_ns - run.end_ns < column_ns;
}

static void draw_spans(const struct canvas *canvas, const struct lane_place *places)
{
    const struct timeline_row *timeline = canvas->timeline;
    int height = canvas->area.height;
    struct run *runs = arena_array(&canvas->app->scratch, (size_t)height, sizeof *runs);
    int selected_line = -1;
    for (size_t i = 0; i < timeline->spans.count && runs != NULL; i++) {
        const struct span *span = &timeline->spans.items[i];
        bool has_line = span->depth < (uint64_t)places[span->channel].depths;
        int line = has_line ? places[span->channel].top + (int)span->depth : -1;
        if (line < 0 || line >= height || !in_window(canvas, span->offset_ns, span->length_ns)) {
            continue;
        }
        selected_line = span == canvas->selected ? line : selected_line;
        if (continues(canvas, runs[line], span)) {
            runs[line] = (struct run){runs[line].first, run_of(span).end_ns, runs[line].count + 1};
            continue;
        }
        if (runs[line].count > 0) {
            draw_run(canvas, runs[line], line);
        }
        runs[line] = run_of(span);
    }
    for (int line = 0; line < height && runs != NULL; line++) {
        if (runs[line].count > 0) {
            draw_run(canvas, runs[line], line);
        }
    }
    /* Once more and last, as a short one may have been painted over. */
    if (selected_line >= 0) {
        draw_run(canvas, run_of(canvas->selected), selected_line);
    }
}

static void draw_ruler(const struct canvas *canvas, struct pen pen)
{
    struct pen label = graph_gutter(canvas->app, &pen, "");
    put(&label, STRONG, " CHANNEL");
    put(&label, INK(COLOR_ACCENT), canvas->app->views.timeline.length_ns > 0 ? " zoomed" : "");
    pen_split(&pen, 1);
    double least_ns = canvas->window.length_ns * TICK_SPACING / canvas->app->layout.columns;
    double step_ns = pow(10, ceil(log10(least_ns)));
    step_ns /= step_ns >= 5 * least_ns ? 5 : step_ns >= 2 * least_ns ? 2 : 1;
    int decimals = (int)fmin(fmax(ceil(-log10(step_ns / 1e6) - 0.01), 0), 6);
    double first_ns = ceil(canvas->window.offset_ns / step_ns) * step_ns;
    for (int i = 0; i <= canvas->app->layout.columns / TICK_SPACING; i++) {
        struct pen tick = pen;
        pen_split(&tick, column_of(canvas, first_ns + i * step_ns));
        put_whole(&tick, QUIET, "▏%.*f ms", decimals, (first_ns + i * step_ns) / 1e6);
    }
}

static void describe(const struct canvas *canvas, struct pen pen, const struct span *span)
{
    if (canvas->timeline->flags & TIMELINE_CUT) {
        put_right(&pen, BOLD_INK(COLOR_WARNING), " cut short: spans are missing ");
    } else if (canvas->timeline->flags & TIMELINE_CAPTURED) {
        put_right(&pen, QUIET, " captured ");
    }
    if (span == NULL) {
        return;
    }
    const char *note = note_of(canvas->timeline, span);
    pen_split(&pen, 1);
    put_zone(&pen, timeline_zone(canvas->app, span));
    putf(&pen, STRONG, "  %s", readout_duration((double)span->length_ns).text);
    putf(&pen, PLAIN, " from %s ms", readout_ms((double)span->offset_ns).text);
    putf(&pen, INK(COLOR_GOOD), "  %s", note != NULL ? note : "");
    put_zone_source(&pen, QUIET, timeline_zone(canvas->app, span));
}

/* Where the lanes do not fit, deep ones lose the lines that the cursor has not come near. */
static void share_lines(const struct canvas *canvas, struct lane_place *places, size_t count)
{
    int lines = 0;
    for (size_t i = 0; i < count; i++) {
        lines += MAX(places[i].depths + places[i].has_messages, 1);
    }
    const struct span *selected = canvas->selected;
    for (size_t i = 0; i < count && lines > canvas->area.height; i++) {
        int least = MIN_LANE_DEPTHS;
        if (selected != NULL && selected->channel == i) {
            least = MAX(least, (int)MIN(selected->depth, MAX_NODE_DEPTH) + 2);
        }
        int dropped = MAX(MIN(places[i].depths - least, lines - canvas->area.height), 0);
        places[i].depths -= dropped;
        places[i].goes_deeper = dropped > 0;
        lines -= dropped;
    }
}

/* With a line between them where all fit; else scrolled to the selected span. */
static void place_lanes(const struct canvas *canvas, struct lane_place *places)
{
    const struct timeline_row *timeline = canvas->timeline;
    size_t count = timeline->lanes.count;
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const struct span *span = &timeline->spans.items[i];
        if (span->depth < MAX_NODE_DEPTH) {
            places[span->channel].depths = MAX(places[span->channel].depths, (int)span->depth + 1);
        }
    }
    for (size_t i = 0; i < timeline->messages.count; i++) {
        places[timeline->messages.items[i].channel].has_messages = true;
    }
    share_lines(canvas, places, count);
    int lines = 0;
    for (size_t i = 0; i < count; i++) {
        places[i].top = lines;
        lines += MAX(places[i].depths + places[i].has_messages, 1);
    }
    const struct span *selected = canvas->selected;
    int hidden = 0;
    if (selected != NULL && selected->depth < MAX_NODE_DEPTH) {
        hidden = places[selected->channel].top + (int)selected->depth + 2 - canvas->area.height;
        hidden = MAX(MIN(hidden, lines - canvas->area.height), 0);
    }
    for (size_t i = 0; i < count; i++) {
        places[i].top += lines + (int)count <= canvas->area.height ? (int)i : -hidden;
    }
}

static void draw_lane_names(const struct canvas *canvas, const struct lane_place *places)
{
    for (size_t i = 0; i < canvas->timeline->lanes.count; i++) {
        const struct lane *lane = &canvas->timeline->lanes.items[i];
        int first = MAX(places[i].top, 0);
        int end = places[i].top + MAX(places[i].depths + places[i].has_messages, 1);
        for (int line = first; line < MIN(end, canvas->area.height); line++) {
            struct pen pen = app_pen(canvas->app, canvas->area, line);
            struct pen label = graph_gutter(canvas->app, &pen, line == first ? "┤" : "│");
            putf(&label, STRONG, " %s", line == first ? lane->name : "");
            if (line == first && lane->thread != 0) {
                put_whole(&label, QUIET, " %u", lane->thread);
            }
            if (places[i].goes_deeper && line == places[i].top + places[i].depths - 1) {
                put_right(&label, QUIET, "↓ deeper ");
            }
        }
    }
}

static void draw_messages(const struct canvas *canvas, const struct lane_place *places)
{
    const struct timeline_row *timeline = canvas->timeline;
    for (size_t i = 0; i < timeline->messages.count; i++) {
        const struct remark *message = &timeline->messages.items[i];
        if (in_window(canvas, message->offset_ns, 0)) {
            const struct lane_place *place = &places[message->channel];
            struct pen pen = pen_between(canvas, place->top + place->depths,
                                         (double)message->offset_ns, INFINITY);
            struct pen before = pen;
            before.end = pen_room(&pen) > 0 ? pen.x : 0;
            before.x = canvas->app->layout.gutter;
            put(&pen, INK(COLOR_GOOD), pen_room(&pen) > 1 ? "◆ " : "◆");
            if (text_width(message->text) > pen_room(&pen) && pen_room(&before) > pen_room(&pen)) {
                put_right(&before, PLAIN, message->text);
            } else {
                put(&pen, PLAIN, message->text);
            }
        }
    }
}

static void explain_absence(const struct app *app, struct rect area)
{
    static const char *const lines[] = {
        "Timelines are kept for hitches, and for frames that call iprof_capture().",
        "IPROF_TIMELINE sets a threshold in ms, or all. The graph marks them with ▲.",
        "Press t or T for the next or the previous one, or w for the worst frame.",
    };
    struct pen pen = app_pen(app, area, 1);
    put(&pen, STRONG, app->moment.paused ? "  This frame has no timeline." : "  No timeline yet.");
    for (int i = 0; i < 3; i++) {
        pen = app_pen(app, area, 3 + i);
        putf(&pen, PLAIN, "  %s", lines[i]);
    }
}

void timeline_draw(struct app *app, struct rect area)
{
    const struct timeline_row *timeline = timeline_shown(app);
    if (timeline == NULL) {
        explain_absence(app, area);
        return;
    }
    struct pen ruler = app_pen(app, rect_take_top(&area, 1), 0);
    struct pen detail = app_pen(app, rect_take_bottom(&area, 1), 0);
    struct canvas canvas = {app, timeline, timeline_window(app, timeline), area,
                            timeline_selected(app, timeline)};
    struct lane_place *places = arena_array(&app->scratch, timeline->lanes.count, sizeof *places);
    if (places == NULL || timeline->lanes.count > MAX_CHANNELS) {
        return;
    }
    place_lanes(&canvas, places);
    draw_ruler(&canvas, ruler);
    draw_lane_names(&canvas, places);
    draw_spans(&canvas, places);
    draw_messages(&canvas, places);
    bool hovered = app->mouse.on_click == timeline_click_span;
    describe(&canvas, detail, hovered ? &timeline->spans.items[app->mouse.value] : canvas.selected);
}
