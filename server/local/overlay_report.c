/* Draws a report's rows as a table. */
#include "server/export/emphasis.h"
#include "server/local/canvas.h"
#include "server/local/public.h"
#include "server/local/report.h"

#include <math.h>

/* In the order of a report's headers. */
enum table_column { NAME, SELF, HIER, CALLS, HEAT, COLUMNS };

struct table {
    const iprof_overlay *overlay;
    const iprof_report *report;
    enum table_column sorted;
    struct {
        float x, width; /* a width of 0 where it is left out */
    } columns[COLUMNS];
    double largest; /* in the sorted column: what the bars are shares of */
    uint32_t color_above;
};

static double row_value(const iprof_report_row *row, enum table_column column)
{
    return column == SELF ? row->self_ms : column == HIER ? row->hier_ms : row->calls;
}

/* A narrow table drops columns before it cuts names short, and the sorted one last. */
static void lay_out(struct table *table, struct box box)
{
    const iprof_overlay *overlay = table->overlay;
    float gap = overlay->padding;
    float figure_width = canvas_width(overlay, "0000.00");
    float room = box.width - 2 * gap;
    const enum table_column by_worth[] = {table->sorted, SELF, HIER, CALLS, HEAT};
    for (size_t i = 0; i < sizeof by_worth / sizeof *by_worth; i++) {
        enum table_column column = by_worth[i];
        float width = fmaxf(canvas_width(overlay, table->report->headers[column]),
                            column == HEAT ? 0 : figure_width);
        float name_width = overlay->options.font_size * (i == 0 ? 3.0F : 9.0F);
        if (table->columns[column].width == 0 && room - width - gap >= name_width) {
            table->columns[column].width = width;
            room -= width + gap;
        }
    }
    table->columns[NAME].width = room;
    float x = box.x + gap;
    for (size_t column = 0; column < COLUMNS; column++) {
        table->columns[column].x = x;
        x += table->columns[column].width > 0 ? table->columns[column].width + gap : 0;
    }
}

static struct box cell(const struct table *table, struct box line, enum table_column column)
{
    return (struct box){table->columns[column].x, line.y, table->columns[column].width,
                        line.height};
}

static void draw_headers(const struct table *table, struct box line)
{
    const iprof_overlay_options *options = &table->overlay->options;
    for (enum table_column column = NAME; column < COLUMNS; column++) {
        (column == NAME ? canvas_name : canvas_figure)(
            table->overlay, cell(table, line, column), table->report->headers[column],
            column == table->sorted ? options->accent_color : options->dim_color);
    }
}

/* The zone's colour, then its name over a bar. A call graph steps in from callers to callees. */
static void draw_name(const struct table *table, struct box box, const iprof_report_row *row,
                      unsigned color, unsigned zone_color)
{
    const iprof_overlay *overlay = table->overlay;
    float size = overlay->options.font_size;
    float swatch = size * 4 / 7;
    float steps = table->report->mode != IPROF_MODE_CALL_GRAPH ? 0.0F
                  : row->role == IPROF_ROLE_ZONE               ? 1.0F
                  : row->role == IPROF_ROLE_CALLEE             ? 2.0F
                                                               : 0.0F;
    if (box.width < (steps + 1) * size) {
        return;
    }
    float share = table->largest > 0 ? (float)(row_value(row, table->sorted) / table->largest) : 0;
    box.x += steps * size;
    box.width -= steps * size;
    if (row->role != IPROF_ROLE_CHANNEL) {
        canvas_fill(overlay, (struct box){box.x, box.y + (box.height - swatch) / 2, swatch, swatch},
                    zone_color, 1);
    }
    box.x += size;
    box.width -= size;
    canvas_fill(overlay,
                (struct box){box.x - size / 7, box.y + size / 7, box.width * share,
                             box.height - size * 2 / 7},
                zone_color, row->flags & IPROF_WAIT ? 0.14F : 0.3F);
    canvas_name(overlay, box, row->name, color);
}

static void draw_heat(const iprof_overlay *overlay, struct box box, double heat, bool matters)
{
    float height = overlay->options.font_size * 2 / 7;
    box.y += (box.height - height) / 2;
    box.height = height;
    canvas_fill(overlay, box, overlay->options.dim_color, 0.2F);
    box.width *= (float)heat;
    canvas_fill(overlay, box, matters ? overlay->options.hot_color : overlay->options.dim_color,
                0.4F + 0.6F * (float)heat);
}

/* A smoothed count is not whole, and that of a rare zone must not show as 0. */
static int decimals_of_calls(double calls)
{
    if (calls > 0 && calls < 0.95) {
        return 2;
    }
    return calls < 100 && fabs(calls - (int)(calls + 0.5)) >= 0.05 ? 1 : 0;
}

/* The selected zone keeps its own, which its graph has. */
static unsigned color_of_row(struct table *table, size_t index)
{
    const struct answer *answer = &report_of(table->report)->answer;
    const iprof_report_row *row = table->report->rows[index];
    bool may_change = table->report->mode != IPROF_MODE_CALL_GRAPH && !row->selected &&
                      !(answer->zones.items[index].zone.flags & ZONE_COLORED);
    table->color_above =
        may_change ? emphasis_color_apart(row->color, &table->color_above, 1) : row->color;
    return table->color_above;
}

static void draw_row(struct table *table, struct box line, size_t index, bool hovered)
{
    const iprof_overlay *overlay = table->overlay;
    const iprof_overlay_options *options = &overlay->options;
    const iprof_report_row *row = table->report->rows[index];
    if (hovered) {
        canvas_fill(overlay, line, options->text_color, 0.14F);
    }
    if (index == table->report->cursor) {
        canvas_fill(overlay, line, options->accent_color, 0.16F);
        canvas_fill(overlay, (struct box){line.x, line.y, overlay->padding / 3, line.height},
                    options->accent_color, 1);
    }
    bool dimmed = (row->flags & IPROF_WAIT) || row->role == IPROF_ROLE_CHANNEL;
    unsigned color = dimmed ? options->dim_color : options->text_color;
    draw_name(table, cell(table, line, NAME), row, row->selected ? options->accent_color : color,
              color_of_row(table, index));
    /* Beside a caller's name, the selected zone's self time would read as the caller's own. */
    bool is_caller = row->role == IPROF_ROLE_CALLER || row->role == IPROF_ROLE_CHANNEL;
    for (enum table_column column = is_caller ? HIER : SELF; column <= CALLS; column++) {
        double value = row_value(row, column);
        int decimals = column == CALLS ? decimals_of_calls(value) : 2;
        canvas_figure(overlay, cell(table, line, column), canvas_number(value, decimals).text,
                      color);
    }
    if (row->role != IPROF_ROLE_CHANNEL) {
        struct zone_row measured = {.zone.flags = row->flags & IPROF_WAIT ? ZONE_WAIT : 0U,
                                    .figures = {.of = {row->self_ms * 1e6, row->hier_ms * 1e6}}};
        draw_heat(overlay, cell(table, line, HEAT), row->heat,
                  emphasis_heat_matters(&report_of(table->report)->answer.summary, &measured,
                                        table->sorted == HIER));
    }
}

static void scroll(iprof_overlay *overlay, const iprof_report *report, size_t shown)
{
    size_t first = overlay->first_row;
    first = first > report->row_count - shown ? report->row_count - shown : first;
    first = first > report->cursor ? report->cursor : first;
    overlay->first_row = report->cursor >= first + shown ? report->cursor + 1 - shown : first;
}

static void draw_scroll_bar(const iprof_overlay *overlay, struct box body, size_t shown,
                            size_t count)
{
    float width = overlay->padding / 3;
    float height = fmaxf(body.height * (float)shown / (float)count, overlay->padding);
    float top = (body.height - height) * (float)overlay->first_row / (float)(count - shown);
    canvas_fill(overlay, (struct box){box_right(body) - width, body.y + top, width, height},
                overlay->options.dim_color, 0.7F);
}

static long long draw_rows(iprof_overlay *overlay, struct table *table, struct box body)
{
    const iprof_report *report = table->report;
    size_t shown = (size_t)fminf(body.height / overlay->row_height, (float)report->row_count);
    if (shown == 0) {
        return -1;
    }
    for (size_t i = 0; i < report->row_count; i++) {
        double value = row_value(report->rows[i], table->sorted);
        table->largest = value > table->largest ? value : table->largest;
    }
    scroll(overlay, report, shown);

    long long hovered = -1;
    for (size_t i = 0; i < shown; i++) {
        struct box line = {body.x, body.y + (float)i * overlay->row_height, body.width,
                           overlay->row_height};
        bool has_mouse = canvas_has_mouse(overlay, line);
        hovered = has_mouse ? (long long)(overlay->first_row + i) : hovered;
        draw_row(table, line, overlay->first_row + i, has_mouse);
    }
    if (shown < report->row_count) {
        draw_scroll_bar(overlay, body, shown, report->row_count);
    }
    return hovered;
}

long long iprof_overlay_draw_report(iprof_overlay *overlay, const iprof_report *report, float x,
                                    float y, float width, float height)
{
    KEEP_HOST_STATE();
    struct box box = {x, y, width, height};
    if (!overlay || !report || !canvas_panel(overlay, &box, report->title, "") ||
        box.height < overlay->row_height) {
        return -1;
    }
    report_note_drawing(report);
    struct table table = {.overlay = overlay,
                          .report = report,
                          .sorted = report->mode == IPROF_MODE_SELF    ? SELF
                                    : report->mode == IPROF_MODE_CALLS ? CALLS
                                                                       : HIER};
    canvas_paragraph(overlay, &box, report->verdict, overlay->options.text_color);
    lay_out(&table, box);
    draw_headers(&table, (struct box){box.x, box.y, box.width, overlay->row_height});
    box.y += overlay->row_height;
    box.height -= overlay->row_height;
    return draw_rows(overlay, &table, box);
}
