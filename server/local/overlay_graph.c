/* Draws the history of the selected zone, or of the frame time, as a bar for each frame. */
#include "protocol/short_name.h"
#include "protocol/text.h"
#include "server/export/emphasis.h"
#include "server/local/canvas.h"
#include "server/local/public.h"
#include "server/local/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define EASING_S 0.4 /* to cover 90% of a change of scale */
#define HEADROOM 1.1
#define FINEST_STEP 0.0001 /* of the grid, in ms */

enum { FINEST_DECIMALS = 4, TITLE_NAME_BYTES = 200, LONG_NAME_BYTES = 40, SCALE_SAMPLES = 256 };

struct graph {
    const iprof_overlay *overlay;
    const iprof_report *report;
    const struct column *columns;
    size_t count;
    const struct zone_info *zone; /* NULL for the frame time */
    bool of_calls;
    struct box plot;
    double budget_ns;
};

static bool is_empty(const struct column *column)
{
    return column->frame.marks & MARK_EMPTY;
}

/* In ms, or calls. */
static double value_of(const struct graph *graph, const struct column *column)
{
    double value = graph->zone ? column->zone_value : (double)column->frame.length_ns;
    return graph->of_calls ? value : value / 1e6;
}

/* Start-up would flatten every other frame, so it sets the scale only while it is alone. */
static double wanted_scale(const struct graph *graph)
{
    double values[SCALE_SAMPLES];
    size_t count = 0;
    /* Of a longer history, each sample is the largest of several frames. */
    size_t run = (graph->count + SCALE_SAMPLES - 1) / SCALE_SAMPLES;
    for (size_t i = 0; i < graph->count; i++) {
        bool counts = !(graph->columns[i].frame.marks & MARK_STARTUP) || i + 1 == graph->count;
        double value = counts ? value_of(graph, &graph->columns[i]) : 0;
        count += i % run == 0;
        values[count - 1] = i % run == 0 || value > values[count - 1] ? value : values[count - 1];
    }
    double largest = emphasis_ceiling(values, count);
    return HEADROOM * fmax(largest, graph->of_calls ? 1 : 0.001);
}

/* A drawing is taken to last a frame, so that the pace is the same at any frame rate. */
static void ease_scale(iprof_overlay *overlay, const struct graph *graph)
{
    uint64_t subject = graph->zone ? graph->zone->key + graph->report->mode : 0;
    double wanted = wanted_scale(graph);
    double step_s = report_of(graph->report)->answer.summary.recent_frame_ns / 1e9;
    double kept = exp(-M_LN10 * fmin(fmax(step_s, 0.001), 0.1) / EASING_S);
    bool goes_on = overlay->scale > 0 && overlay->scale_subject == subject;
    overlay->scale = goes_on ? kept * overlay->scale + (1 - kept) * wanted : wanted;
    overlay->scale_subject = subject;
}

static float height_of(const struct graph *graph, double value)
{
    double share = value / graph->overlay->scale;
    return (share < 1 ? (float)share : 1) * graph->plot.height;
}

static struct box column_box(const struct graph *graph, size_t index)
{
    float width = graph->plot.width / (float)graph->count;
    return (struct box){graph->plot.x + (float)index * width, graph->plot.y, width,
                        graph->plot.height};
}

/* Lines at multiples of 1, 2 or 5 times a power of ten, as close as their labels allow. */
static void draw_grid(const struct graph *graph, struct box gutter)
{
    const iprof_overlay *overlay = graph->overlay;
    double least = overlay->scale * fmax(1.0 / 6, overlay->row_height / graph->plot.height);
    least = graph->of_calls ? fmax(least, 1) : least;
    int decimals = FINEST_DECIMALS;
    double step = FINEST_STEP;
    while (5 * step < least) {
        step *= 10;
        decimals -= decimals > 0;
    }
    step *= step >= least ? 1 : 2 * step >= least ? 2 : 5;
    for (int i = 0; i * step <= overlay->scale; i++) {
        float y = box_bottom(graph->plot) - height_of(graph, i * step);
        canvas_rule(overlay, (struct box){graph->plot.x, y, graph->plot.width, 0},
                    overlay->options.dim_color, i == 0 ? 0.6F : 0.22F);
        gutter.y = y - gutter.height / 2;
        canvas_figure(overlay, gutter, canvas_number(i * step, decimals).text,
                      overlay->options.dim_color);
    }
}

static void draw_column(const struct graph *graph, size_t index, bool hovered)
{
    const iprof_overlay *overlay = graph->overlay;
    const iprof_overlay_options *options = &overlay->options;
    const struct column *column = &graph->columns[index];
    struct box box = column_box(graph, index);
    bool held = (long long)column->frame.number == graph->report->frame;
    bool hitch = emphasis_is_red(&column->frame, graph->budget_ns);
    if (held || hovered) {
        canvas_rule(overlay, (struct box){box.x + box.width / 2, box.y, 0, box.height},
                    held ? options->accent_color : options->text_color, 0.8F);
    }
    if (hitch) {
        float gap = overlay->padding / 4;
        canvas_fill(overlay, (struct box){box.x, box_bottom(box) + gap, box.width, 2 * gap},
                    options->hot_color, 1);
    }
    float height = height_of(graph, value_of(graph, column));
    unsigned color = held || hovered ? options->text_color
                     : graph->zone   ? report_color(graph->zone)
                     : hitch         ? options->hot_color
                                     : options->accent_color;
    canvas_fill(overlay, (struct box){box.x, box_bottom(box) - height, box.width, height}, color,
                held || hovered || hitch ? 1 : 0.7F);
}

static const struct column *find_hovered(const struct graph *graph)
{
    if (graph->count == 0 || !canvas_has_mouse(graph->overlay, graph->plot)) {
        return NULL;
    }
    float share = (graph->overlay->mouse_x - graph->plot.x) / graph->plot.width;
    size_t index = (size_t)fminf(share * (float)graph->count, (float)(graph->count - 1));
    return is_empty(&graph->columns[index]) ? NULL : &graph->columns[index];
}

/* What the note is about: the frame under the mouse, else the one that is held, else the newest. */
static void write_note(const struct graph *graph, const struct column *column, char *out,
                       size_t size)
{
    for (size_t i = 0; !column && i < graph->count; i++) {
        bool held = (long long)graph->columns[i].frame.number == graph->report->frame;
        if (!is_empty(&graph->columns[i]) && (held || i + 1 == graph->count)) {
            column = &graph->columns[i];
        }
    }
    *out = '\0';
    if (column) {
        snprintf(out, size, "frame %" PRIu64 ": %s %s", column->frame.number,
                 canvas_number(value_of(graph, column), graph->of_calls ? 0 : 2).text,
                 graph->of_calls ? "calls" : "ms");
    }
}

static void write_title(const struct graph *graph, char *out, size_t size)
{
    const char *quantity = graph->of_calls                          ? "calls"
                           : graph->report->mode == IPROF_MODE_SELF ? "self"
                                                                    : "hier";
    if (graph->zone) {
        char name[TITLE_NAME_BYTES];
        enum name_form form =
            strlen(graph->zone->name) > LONG_NAME_BYTES ? NAME_IN_CLASS : NAME_WHOLE;
        snprintf(out, size, "%s, %s",
                 text_printable(name, sizeof name, short_name(graph->zone->name, form).text),
                 quantity);
    } else {
        snprintf(out, size, "Frame time");
    }
}

long long iprof_overlay_draw_graph(iprof_overlay *overlay, const iprof_report *report, float x,
                                   float y, float width, float height)
{
    KEEP_HOST_STATE();
    if (!overlay || !report) {
        return -1;
    }
    report_note_drawing(report);
    const struct answer *answer = &report_of(report)->answer;
    const struct zone_info *zone = answer->selected.zone.key ? &answer->selected.zone : NULL;
    float margin = overlay->row_height / 2;
    struct box gutter = {x, y, canvas_width(overlay, "0.000") + overlay->padding / 2,
                         overlay->row_height};
    float left = gutter.width + overlay->padding / 2;
    float top = overlay->title_height + margin;
    struct graph graph = {
        .overlay = overlay,
        .report = report,
        .columns = answer->columns.items,
        .count = answer->columns.count,
        .zone = zone,
        .budget_ns = overlay->options.frame_budget_ms > 0 ? overlay->options.frame_budget_ms * 1e6
                                                          : emphasis_budget_ns(&answer->summary),
        .of_calls = zone && report->mode == IPROF_MODE_CALLS,
        .plot = {x + left, y + top, width - left - overlay->padding, height - top - margin},
    };
    const struct column *hovered = find_hovered(&graph);
    char title[256];
    char note[80];
    write_title(&graph, title, sizeof title);
    write_note(&graph, hovered, note, sizeof note);
    if (!canvas_panel(overlay, &(struct box){x, y, width, height}, title, note) ||
        graph.plot.width <= 0 || graph.plot.height <= 0 || graph.count == 0 ||
        is_empty(&graph.columns[graph.count - 1])) {
        return -1;
    }
    ease_scale(overlay, &graph);
    draw_grid(&graph, gutter);
    for (size_t i = 0; i < graph.count; i++) {
        if (!is_empty(&graph.columns[i])) {
            draw_column(&graph, i, &graph.columns[i] == hovered);
        }
    }
    return hovered ? (long long)hovered->frame.number : -1;
}
