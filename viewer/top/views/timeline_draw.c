#include "viewer/top/views/timeline_draw.h"

#include "server/export/lock_report.h"
#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/views/timeline_window.h"

#include <inttypes.h>
#include <math.h>

enum { TICK_SPACING = 12, MIN_LANE_DEPTHS = 3 };

struct canvas {
    struct app *app;
    const struct timeline_row *timeline;
    struct time_window window;
    struct rect area; /* of the lanes */
    const struct span *selected;
    click_handler *click_span;
};

/* The lines of a lane: one for each depth, and one each for its stalls, locks and messages. */
struct lane_place {
    int top, depths;
    bool has_stalls, has_locks, has_messages, goes_deeper;
};

static int lines_of(const struct lane_place *place)
{
    return MAX(place->depths + place->has_stalls + place->has_locks + place->has_messages, 1);
}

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

/* All zero for a call that lies within what is shown. */
static struct crossing crossing_of(const struct timeline_row *timeline, const struct span *span)
{
    const struct crossing *crossing =
        crossing_of_span(timeline->crossings.items, timeline->crossings.count,
                         (size_t)(span - timeline->spans.items));
    return crossing != NULL ? *crossing : (struct crossing){0};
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
    struct crossing crossing = crossing_of(canvas->timeline, span);
    char label[2 * MAX_NAME_BYTES + 64];
    snprintf(
        label, sizeof label, "%s%s%s%s",
        run.count > 1            ? " "
        : crossing.before_ns > 0 ? "← "
                                 : "",
        zone_name_in(zone, MIN(pen_room(&pen) - 1 - (run.count > 1), zone_name_width(zone))).text,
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
    style.attributes |= hotspot_add(app, &pen, canvas->click_span, index) ? UNDERLINED : 0;
    if (crossing.goes_on && pen_room(&pen) > 1) {
        put_right(&pen, style, "→");
    }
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
    struct crossing crossing = crossing_of(canvas->timeline, span);
    if (crossing.before_ns > 0) {
        putf(&pen, PLAIN, " here, begun %s before",
             readout_duration((double)crossing.before_ns).text);
    } else {
        putf(&pen, PLAIN, " from %s ms", readout_ms((double)span->offset_ns).text);
    }
    put(&pen, PLAIN, crossing.goes_on ? ", and goes on" : "");
    putf(&pen, INK(COLOR_GOOD), "  %s", note != NULL ? note : "");
    put_zone_source(&pen, QUIET, timeline_zone(canvas->app, span));
}

/* Where the lanes do not fit, deep ones lose the lines that the cursor has not come near. */
static void share_lines(const struct canvas *canvas, struct lane_place *places, size_t count)
{
    int lines = 0;
    for (size_t i = 0; i < count; i++) {
        lines += lines_of(&places[i]);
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

/* Each wait has two sides, the waiter's first. Lanes count from 1 here, and 0 is none. */
static uint32_t lane_of_lock_side(const struct timeline_row *timeline, size_t side)
{
    const struct lock_wait_row *wait = &timeline->lock_waits.items[side / 2];
    uint32_t lane = side % 2 ? wait->holder_lane : wait->waiter_lane;
    return lane <= timeline->lanes.count ? lane : 0;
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
    for (size_t i = 0; i < timeline->stalls.count; i++) {
        places[timeline->stalls.items[i].channel].has_stalls = true;
    }
    for (size_t i = 0; i < 2 * timeline->lock_waits.count; i++) {
        uint32_t lane = lane_of_lock_side(timeline, i);
        if (lane > 0) {
            places[lane - 1].has_locks = true;
        }
    }
    share_lines(canvas, places, count);
    int lines = 0;
    for (size_t i = 0; i < count; i++) {
        places[i].top = lines;
        lines += lines_of(&places[i]);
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
        int end = places[i].top + lines_of(&places[i]);
        for (int line = first; line < MIN(end, canvas->area.height); line++) {
            struct pen pen = app_pen(canvas->app, canvas->area, line);
            struct pen label = graph_gutter(canvas->app, &pen, line == first ? "┤" : "│");
            put(&label, STRONG, " ");
            put_name(&label, STRONG, line == first ? lane->name : "");
            if (line == first && lane->thread != 0) {
                put_whole(&label, QUIET, " %u", lane->thread);
            }
            if (places[i].goes_deeper && line == places[i].top + places[i].depths - 1) {
                put_right(&label, QUIET, "↓ deeper ");
            }
        }
    }
}

static void draw_stalls(const struct canvas *canvas, const struct lane_place *places)
{
    const struct timeline_row *timeline = canvas->timeline;
    double column_ns = canvas->window.length_ns / canvas->app->layout.columns;
    for (size_t i = 0; i < timeline->stalls.count; i++) {
        const struct stall *stall = &timeline->stalls.items[i];
        double length_ns = (double)stall->length_ns;
        /* A whole column for each tiny one would show a busy thread as idle. */
        if (length_ns < column_ns / 4 || !in_window(canvas, stall->offset_ns, stall->length_ns)) {
            continue;
        }
        const struct lane_place *place = &places[stall->channel];
        struct pen pen = pen_between(canvas, place->top + place->depths, (double)stall->offset_ns,
                                     (double)stall->offset_ns + length_ns);
        bool is_blocked = stall->measure == MEASURE_BLOCKED;
        struct style style = INK(is_blocked ? COLOR_QUIET : COLOR_WARNING);
        const char *glyph = is_blocked ? "░" : "▒";
        const char *name = MEASURES[stall->measure].name;
        put(&pen, style, glyph);
        if (!put_whole(&pen, style, "%s %s", name, readout_duration(length_ns).text)) {
            put_whole(&pen, style, "%s", name);
        }
        put_repeated(&pen, style, glyph, pen_room(&pen));
    }
}

static void draw_locks(const struct canvas *canvas, const struct lane_place *places)
{
    const struct timeline_row *timeline = canvas->timeline;
    double column_ns = canvas->window.length_ns / canvas->app->layout.columns;
    for (size_t i = 0; i < 2 * timeline->lock_waits.count; i++) {
        const struct lock_wait_row *wait = &timeline->lock_waits.items[i / 2];
        uint32_t lane = lane_of_lock_side(timeline, i);
        double length_ns = (double)wait->length_ns;
        if (lane == 0 || length_ns < column_ns / 4 ||
            !in_window(canvas, wait->offset_ns, wait->length_ns)) {
            continue;
        }
        const struct lane_place *place = &places[lane - 1];
        struct pen pen = pen_between(canvas, place->top + place->depths + place->has_stalls,
                                     (double)wait->offset_ns, (double)wait->offset_ns + length_ns);
        bool holds = i % 2;
        struct style style = INK(holds ? COLOR_ACCENT : COLOR_WARNING);
        const char *verb = holds ? "holds" : "waits for";
        put(&pen, style, "▏");
        if (!put_whole(&pen, style, "%s %s, %s %s ", verb, wait->lock,
                       holds ? "wanted by" : "held by",
                       lock_party_text(holds ? &wait->waiter : &wait->holder).text)) {
            putf(&pen, style, "%s %s ", verb, wait->lock);
        }
        put_repeated(&pen, style, "─", pen_room(&pen));
    }
}

static bool starts_a_counter(const struct timeline_row *timeline, size_t index)
{
    const struct reading_row *reading = &timeline->readings.items[index];
    return index == 0 || strcmp(reading->name, reading[-1].name) != 0;
}

static int count_counters(const struct timeline_row *timeline)
{
    int count = 0;
    for (size_t i = 0; i < timeline->readings.count; i++) {
        count += starts_a_counter(timeline, i);
    }
    return count;
}

/* A line for each, with its values where they were set. */
static void draw_counters(struct canvas canvas, struct rect area)
{
    const struct timeline_row *timeline = canvas.timeline;
    canvas.area = area;
    int line = -1;
    int free_x = 0;
    for (size_t i = 0; i < timeline->readings.count; i++) {
        const struct reading_row *reading = &timeline->readings.items[i];
        if (starts_a_counter(timeline, i)) {
            struct pen pen = app_pen(canvas.app, area, ++line);
            struct pen label = graph_gutter(canvas.app, &pen, "┤");
            int hidden = line == area.height - 1 ? count_counters(timeline) - area.height : 0;
            if (hidden > 0) {
                put_right(&label, QUIET, " ↓ more in 7 ");
            }
            putf(&label, QUIET, " %s", reading->name);
            free_x = pen.x;
        }
        struct pen pen = pen_between(&canvas, line, (double)reading->offset_ns, INFINITY);
        if (!in_window(&canvas, reading->offset_ns, 0) || pen.x < free_x) {
            continue;
        }
        struct pen before = pen;
        before.end = pen_room(&pen) > 0 ? pen.x : 0;
        before.x = free_x;
        struct readout value = counter_text(reading->value, reading->unit);
        put(&pen, INK(COLOR_ACCENT), "●");
        if (!put_whole(&pen, PLAIN, "%s", value.text) &&
            pen_room(&before) >= text_width(value.text)) {
            put_right(&before, PLAIN, value.text);
        }
        free_x = pen.x + 1;
    }
}

/* Where it shows more than one frame: each mark, with the number of the frame that it begins. */
static void draw_frame_marks(struct canvas canvas, struct rect area)
{
    const struct timeline_row *timeline = canvas.timeline;
    canvas.area = area;
    struct pen line = app_pen(canvas.app, area, 0);
    struct pen label = graph_gutter(canvas.app, &line, "┤");
    put(&label, QUIET, " frame");
    double start_ns = 0;
    for (size_t i = 0; i < timeline->frame_ends_ns.count; i++) {
        double end_ns = (double)timeline->frame_ends_ns.items[i];
        uint64_t number = timeline->first_frame + i;
        if (end_ns > canvas.window.offset_ns &&
            start_ns < canvas.window.offset_ns + canvas.window.length_ns) {
            struct pen pen = pen_between(&canvas, 0, start_ns, end_ns);
            struct style style = number == timeline->frame.number ? BOLD_INK(COLOR_ACCENT) : QUIET;
            put(&pen, style, start_ns >= canvas.window.offset_ns ? "▏" : "");
            put_whole(&pen, style, "%" PRIu64, number);
            put_repeated(&pen, style, "─", pen_room(&pen));
        }
        start_ns = end_ns;
    }
}

static void draw_messages(const struct canvas *canvas, const struct lane_place *places)
{
    const struct timeline_row *timeline = canvas->timeline;
    for (size_t i = 0; i < timeline->messages.count; i++) {
        const struct remark *message = &timeline->messages.items[i];
        if (in_window(canvas, message->offset_ns, 0)) {
            const struct lane_place *place = &places[message->channel];
            struct pen pen = pen_between(
                canvas, place->top + place->depths + place->has_stalls + place->has_locks,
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
        "Timelines are kept for hitches, the worst frames, and after iprof_capture().",
        "IPROF_TIMELINE sets a threshold in ms, or all. The graph marks them with ▲.",
        "Press t or T for the next or the previous one, or c to capture the next frames.",
    };
    struct pen pen = app_pen(app, area, 1);
    put(&pen, STRONG, app->moment.paused ? "  This frame has no timeline." : "  No timeline yet.");
    for (int i = 0; i < 3; i++) {
        pen = app_pen(app, area, 3 + i);
        putf(&pen, PLAIN, "  %s", lines[i]);
    }
}

void timeline_draw(struct app *app, struct rect area, click_handler *click_span)
{
    const struct timeline_row *timeline = timeline_shown(app);
    if (timeline == NULL) {
        explain_absence(app, area);
        return;
    }
    struct pen ruler = app_pen(app, rect_take_top(&area, 1), 0);
    struct pen detail = app_pen(app, rect_take_bottom(&area, 1), 0);
    bool has_marks = timeline->length_ns > timeline->frame.length_ns;
    struct rect marks = rect_take_top(&area, has_marks);
    struct rect counters = rect_take_bottom(&area, MIN(count_counters(timeline), area.height / 4));
    struct canvas canvas = {
        app,       timeline, timeline_window(app, timeline), area, timeline_selected(app, timeline),
        click_span};
    struct lane_place *places = arena_array(&app->scratch, timeline->lanes.count, sizeof *places);
    if (places == NULL || timeline->lanes.count > MAX_CHANNELS) {
        return;
    }
    place_lanes(&canvas, places);
    draw_ruler(&canvas, ruler);
    draw_lane_names(&canvas, places);
    draw_spans(&canvas, places);
    draw_stalls(&canvas, places);
    draw_locks(&canvas, places);
    draw_messages(&canvas, places);
    draw_frame_marks(canvas, marks);
    draw_counters(canvas, counters);
    bool hovered = app->mouse.on_click == click_span;
    describe(&canvas, detail, hovered ? &timeline->spans.items[app->mouse.value] : canvas.selected);
}
