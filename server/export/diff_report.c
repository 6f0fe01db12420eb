#include "server/export/diff_report.h"

#include "server/export/ask.h"
#include "server/export/caption.h"
#include "server/export/csv.h"
#include "server/export/json.h"
#include "server/export/table.h"

static const char *const presence_names[] = {
    [DIFF_IN_BOTH] = "both", [DIFF_NEW] = "new", [DIFF_VANISHED] = "vanished"};

static bool passes(const struct query *query, const struct figures *figures)
{
    return figures->self_ns >= query->min_self_ns && figures->hier_ns >= query->min_hier_ns;
}

static bool is_shown(const struct diff_report *report, const struct diff_row *row)
{
    return passes(report->query, &row->base) || passes(report->query, &row->now);
}

static bool has_base(const struct diff_row *row)
{
    return row->change == 0 || row->relative != 0;
}

static const char *basis_name(const struct diff_row *row)
{
    return row->per_frame ? "frame" : "run";
}

/* Text has one table for the rows that are per frame, and one for the totals. */
struct section {
    const struct diff_report *report;
    bool per_frame;
};

static void fill_figures(const struct diff_row *row, uint32_t quantity, struct table_cell *cells)
{
    double unit = !quantity_is_time(quantity) ? 1 : 1e6;
    int decimals = !quantity_is_time(quantity) && !row->per_frame ? 0 : 3;
    cells[0].text = row->zone.name;
    cells[1].number = number_fixed(row->base.of[quantity] / unit, decimals);
    cells[2].number = number_fixed(row->now.of[quantity] / unit, decimals);
    cells[3].number = number_signed(row->change / unit, decimals);
    if (has_base(row)) {
        cells[4].number = number_signed(100 * row->relative, 1);
    }
    cells[5].text = row->presence != DIFF_IN_BOTH ? presence_names[row->presence]
                    : row->within_noise           ? "~ noise"
                                                  : "";
}

static bool fill_row(void *context, size_t index, struct table_cell *cells)
{
    const struct section *section = context;
    const struct diff *diff = section->report->diff;
    const struct diff_row *row = &diff->rows.items[index];
    fill_figures(row, diff->quantity, cells);
    return row->per_frame == section->per_frame && is_shown(section->report, row);
}

static void write_section(const struct diff_report *report, bool per_frame, FILE *out)
{
    bool in_ms = quantity_is_time(report->diff->quantity);
    struct table table = {
        .columns = {{"zone", true},
                    {in_ms ? "base ms" : "base", false},
                    {in_ms ? "now ms" : "now", false},
                    {"change", false},
                    {"%", false},
                    {"note", true}},
        .row_count = report->diff->rows.count,
        .fill = fill_row,
        .context = &(struct section){report, per_frame},
    };
    table_write(&table, out);
}

static void write_frame_line(const struct diff_row *frame, FILE *out)
{
    fprintf(out, "\n%s: %s in the base and %s now, %s%%%s.\n",
            frame->per_frame ? "Mean frame" : "Whole run",
            number_duration(frame->base.hier_ns).text, number_duration(frame->now.hier_ns).text,
            number_signed(100 * frame->relative, 1).text,
            frame->within_noise ? ", within the noise" : "");
}

static void write_text(const struct diff_report *report, FILE *out)
{
    const struct diff *diff = report->diff;
    caption_write_processes(report->now, out);
    fputs(" against the base ", out);
    caption_write_processes(report->base, out);
    fprintf(out, ": %s%s %s\n", quantity_name(diff->quantity).text,
            !quantity_is_time(diff->quantity) ? "" : " time",
            diff->per_frame ? "per frame" : "in total");
    write_section(report, diff->per_frame, out);
    if (diff->per_frame && diff->rows.count && !diff->rows.items[diff->rows.count - 1].per_frame) {
        fputs("\nAt start-up or exit only, in total:\n", out);
        write_section(report, false, out);
    }
    write_frame_line(&diff->frame, out);
    caption_write_warnings(report->now, out);
}

static void write_csv_row(const struct csv *csv, const struct diff_row *row)
{
    csv_write_text(csv, row->zone.name);
    fprintf(csv->out, ",%s,%s", presence_names[row->presence], basis_name(row));
    fprintf(csv->out, ",%s,%s,%s,%s,%s,%s", number_ms(row->base.self_ns).text,
            number_ms(row->now.self_ns).text, number_ms(row->base.hier_ns).text,
            number_ms(row->now.hier_ns).text, number_count(row->base.calls).text,
            number_count(row->now.calls).text);
}

static void write_csv(const struct diff_report *report, FILE *out)
{
    struct csv csv = csv_open(out);
    bool in_ms = quantity_is_time(report->diff->quantity);
    fprintf(out,
            "name,status,per,base self (ms),self (ms),base hier (ms),hier (ms),base calls,calls,"
            "change%s,change (%%),within noise" CSV_END,
            in_ms ? " (ms)" : "");
    for (size_t i = 0; i < report->diff->rows.count; i++) {
        const struct diff_row *row = &report->diff->rows.items[i];
        if (is_shown(report, row)) {
            write_csv_row(&csv, row);
            fprintf(out, ",%s,%s,%s" CSV_END,
                    (in_ms ? number_ms(row->change) : number_count(row->change)).text,
                    has_base(row) ? number_fixed(100 * row->relative, 2).text : "",
                    row->within_noise ? "true" : "false");
        }
    }
}

static void write_json_change(struct json *json, const struct diff_row *row, uint32_t quantity)
{
    if (!quantity_is_time(quantity)) {
        json_number(json, "change_calls", number_count(row->change));
    } else {
        json_ms(json, "change_ms", row->change);
    }
    if (has_base(row)) {
        json_number(json, "change_percent", number_fixed(100 * row->relative, 2));
    } else {
        json_null(json, "change_percent");
    }
    json_bool(json, "within_noise", row->within_noise);
}

static void write_json_row(struct json *json, const struct diff_row *row, uint32_t quantity)
{
    json_begin_object(json, NULL);
    json_zone(json, &row->zone);
    json_text(json, "status", presence_names[row->presence]);
    json_text(json, "per", basis_name(row));
    json_begin_object(json, "base");
    json_figures(json, &row->base);
    json_end_object(json);
    json_begin_object(json, "now");
    json_figures(json, &row->now);
    json_end_object(json);
    write_json_change(json, row, quantity);
    json_end_object(json);
}

static void write_json(const struct diff_report *report, struct json *json)
{
    const struct diff *diff = report->diff;
    json_begin_object(json, NULL);
    json_integer(json, "version", JSON_VERSION);
    json_text(json, "quantity", quantity_name(diff->quantity).text);
    json_begin_object(json, "base");
    json_summary(json, report->base);
    json_end_object(json);
    json_begin_object(json, "now");
    json_summary(json, report->now);
    json_end_object(json);
    json_begin_object(json, "length");
    json_text(json, "per", basis_name(&diff->frame));
    json_ms(json, "base_ms", diff->frame.base.hier_ns);
    json_ms(json, "now_ms", diff->frame.now.hier_ns);
    write_json_change(json, &diff->frame, QUANTITY_HIER);
    json_end_object(json);
    json_begin_array(json, "zones");
    for (size_t i = 0; i < diff->rows.count; i++) {
        if (is_shown(report, &diff->rows.items[i])) {
            write_json_row(json, &diff->rows.items[i], diff->quantity);
        }
    }
    json_end_array(json);
    json_end_object(json);
}

bool diff_report_write(void *report, FILE *out, struct failure *failure)
{
    export_function *plain_form = ((const struct diff_report *)report)->format->export;
    if (plain_form == export_json) {
        struct json *json = json_open(out, true, failure);
        if (!json) {
            return false;
        }
        write_json(report, json);
        json_close(json);
    } else if (plain_form == export_csv) {
        write_csv(report, out);
    } else {
        write_text(report, out);
    }
    return export_flush(out, failure);
}
