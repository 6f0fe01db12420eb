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
    return row->measured && (row->change == 0 || row->relative != 0);
}

/* The ends of the 95% interval, in percent of the base. False where there is none. */
static bool interval_percent(const struct diff_row *row, uint32_t quantity, double ends[2])
{
    double base = row->base.of[quantity];
    if (!(row->margin >= 0 && base > 0)) {
        return false;
    }
    ends[0] = 100 * (row->change - row->margin) / base;
    ends[1] = 100 * (row->change + row->margin) / base;
    return true;
}

/* "-1.2 to +3.4", or empty. */
static struct number interval_text(const struct diff_row *row, uint32_t quantity)
{
    struct number text = {""};
    double ends[2];
    if (interval_percent(row, quantity, ends)) {
        snprintf(text.text, sizeof text.text, "%.21s to %.21s", number_signed(ends[0], 1).text,
                 number_signed(ends[1], 1).text);
    }
    return text;
}

/* The summary that describes a side is that of its last run. */
/* The last run speaks for its side, unless another is incomplete. */
static const struct summary *summary_of(const struct diff_run *runs, size_t count)
{
    size_t at = 0;
    while (at + 1 < count && !summary_missing(&runs[at].totals.summary, true)) {
        at++;
    }
    return &runs[at].totals.summary;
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
    table_name_zone(&cells[0], &row->zone);
    if (!row->measured) {
        cells[6].text = "not measured";
        return;
    }
    cells[1].number = number_fixed(row->base.of[quantity] / unit, decimals);
    cells[2].number = number_fixed(row->now.of[quantity] / unit, decimals);
    cells[3].number = number_signed(row->change / unit, decimals);
    if (has_base(row)) {
        cells[4].number = number_signed(100 * row->relative, 1);
    }
    cells[5].number = interval_text(row, quantity);
    cells[6].text = row->presence != DIFF_IN_BOTH ? presence_names[row->presence]
                    : quantity == QUANTITY_HIER && row->zone.flags & ZONE_HIER_IS_LOWER_BOUND
                        ? "lower bounds"
                    : row->within_noise ? "~ noise"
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
                    {"95% interval", false},
                    {"note", true}},
        .row_count = report->diff->rows.count,
        .fill = fill_row,
        .context = &(struct section){report, per_frame},
    };
    table_write(&table, out);
}

static double percent_of(const struct call_change *change)
{
    return change->base_ns > 0 ? 100 * (change->now_ns / change->base_ns - 1) : 0;
}

/* The percentiles of a single call say nothing that its time does not. */
static bool has_per_call_row(const struct diff_report *report, const struct diff_row *row)
{
    return row->has_per_call && is_shown(report, row) && (row->per_frame || row->now.calls > 1);
}

static bool fill_per_call(void *context, size_t index, struct table_cell *cells)
{
    const struct diff_report *report = ((const struct section *)context)->report;
    const struct diff_row *row = &report->diff->rows.items[index];
    table_name_zone(&cells[0], &row->zone);
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        const struct call_change *change = &row->per_call[i];
        cells[1 + 2 * i].number = number_duration(change->now_ns);
        cells[2 + 2 * i].number = number_signed(percent_of(change), 1);
        cells[2 + 2 * i].text = change->within_noise ? "~" : NULL;
    }
    return has_per_call_row(report, row);
}

static void write_per_call(const struct diff_report *report, FILE *out)
{
    struct table table = {.columns = {{"per call, now", true}},
                          .row_count = report->diff->rows.count,
                          .fill = fill_per_call,
                          .context = &(struct section){report, false}};
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        table.columns[1 + 2 * i].title = CALL_PERCENTILE_ROWS[i].title;
        table.columns[2 + 2 * i].title = "%";
    }
    bool has_any = false;
    for (size_t i = 0; i < table.row_count; i++) {
        has_any |= has_per_call_row(report, &report->diff->rows.items[i]);
    }
    if (has_any) {
        fputc('\n', out);
        table_write(&table, out);
    }
}

static void write_frame_line(const struct diff_row *frame, bool is_stretch, FILE *out)
{
    fprintf(out, "\n%s: %s in the base and %s now, %s%%",
            frame->per_frame ? "Mean frame"
            : is_stretch     ? "Length"
                             : "Whole run",
            number_duration(frame->base.hier_ns).text, number_duration(frame->now.hier_ns).text,
            number_signed(100 * frame->relative, 1).text);
    struct number interval = interval_text(frame, QUANTITY_HIER);
    if (*interval.text) {
        fprintf(out, " (%s)", interval.text);
    }
    fputs(frame->within_noise ? ", within the noise.\n" : ".\n", out);
}

static void write_side(const struct summary *summary, FILE *out)
{
    caption_write_processes(summary, out);
    if (summary->stretch.to_ns) {
        fputs(" from ", out);
        caption_write_stretch(summary, out);
    }
}

static void write_text(const struct diff_report *report, FILE *out)
{
    const struct diff *diff = report->diff;
    const struct diff_runs *runs = report->runs;
    write_side(summary_of(runs->now, runs->now_count), out);
    fputs(" against the base ", out);
    write_side(summary_of(runs->base, runs->base_count), out);
    bool is_summed = quantity_is_summed(diff->quantity);
    fprintf(out, ": %s%s", quantity_title(diff->quantity, is_summed ? " time" : " call").text,
            !is_summed        ? ""
            : diff->per_frame ? " per frame"
                              : " in total");
    if (runs->base_count + runs->now_count > 2) {
        fprintf(out, ", %zu run%s against %zu", runs->now_count, plural(runs->now_count),
                runs->base_count);
    }
    fputc('\n', out);
    write_section(report, diff->per_frame, out);
    if (diff->per_frame && diff->rows.count && !diff->rows.items[diff->rows.count - 1].per_frame) {
        bool is_alone = summary_of(runs->now, runs->now_count)->processes.count == 1;
        fprintf(out, "\nAt start-up or exit only,%s in total:\n",
                is_alone ? "" : " or in a process without frames,");
        write_section(report, false, out);
    }
    write_frame_line(&diff->frame, summary_of(runs->now, runs->now_count)->stretch.to_ns, out);
    write_per_call(report, out);
    const struct summary *base = summary_of(runs->base, runs->base_count);
    if (base->function_choice != summary_of(runs->now, runs->now_count)->function_choice) {
        fputs("The sides chose other functions. Those that one side lacks are left out, and count "
              "there as their callers' self time.\n",
              out);
    }
    caption_write_functions(base, "In the base: ", out);
    caption_write_missing("the base", summary_missing(base, diff->per_frame), out);
    caption_write_warnings(summary_of(runs->now, runs->now_count), out);
}

static void write_csv_row(const struct csv *csv, const struct diff_row *row, uint32_t quantity)
{
    csv_write_text(csv, row->zone.name);
    fprintf(csv->out, ",%s,%s", presence_names[row->presence], basis_name(row));
    for (uint32_t basic = 0; basic < BASIC_QUANTITIES; basic++) {
        csv_write_quantity(csv, &row->base, basic);
        csv_write_quantity(csv, &row->now, basic);
    }
    double ends[2];
    bool has_interval = interval_percent(row, quantity, ends);
    fprintf(csv->out, ",%s,%s,%s,%s,%s",
            row->measured ? quantity_precise(quantity, row->change).text : "",
            has_base(row) ? number_fixed(100 * row->relative, 2).text : "",
            row->within_noise ? "true" : "false", has_interval ? number_fixed(ends[0], 2).text : "",
            has_interval ? number_fixed(ends[1], 2).text : "");
    if (quantity >= BASIC_QUANTITIES) {
        csv_write_quantity(csv, &row->base, quantity);
        csv_write_quantity(csv, &row->now, quantity);
    }
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        fprintf(csv->out, ",%s,%s",
                row->has_per_call ? number_ms(row->per_call[i].base_ns).text : "",
                row->has_per_call ? number_ms(row->per_call[i].now_ns).text : "");
    }
    fputs(CSV_END, csv->out);
}

static void write_csv(const struct diff_report *report, FILE *out)
{
    struct csv csv = csv_open(out);
    uint32_t quantity = report->diff->quantity;
    fprintf(out,
            "name,status,per,base self (ms),self (ms),base hier (ms),hier (ms),base calls,calls,"
            "change%s,change (%%),within noise,low (%%),high (%%)",
            quantity_is_time(quantity) ? " (ms)" : "");
    if (quantity >= BASIC_QUANTITIES) {
        struct quantity_label title = quantity_title(quantity, " (ms)");
        fprintf(out, ",base %s,%s", title.text, title.text);
    }
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        const char *title = CALL_PERCENTILE_ROWS[i].title;
        fprintf(out, ",base call %s (ms),call %s (ms)", title, title);
    }
    fputs(CSV_END, out);
    for (size_t i = 0; i < report->diff->rows.count; i++) {
        if (is_shown(report, &report->diff->rows.items[i])) {
            write_csv_row(&csv, &report->diff->rows.items[i], quantity);
        }
    }
}

static void write_json_change(struct json *json, const struct diff_row *row, uint32_t quantity)
{
    if (!row->measured) {
        return;
    }
    char stem[sizeof "change_" + sizeof(struct quantity_label)] = "change";
    if (!quantity_is_time(quantity)) {
        snprintf(stem, sizeof stem, "change_%s", MEASURES[quantity_measure(quantity)].name);
    }
    json_quantity(json, stem, quantity, row->change);
    if (has_base(row)) {
        json_number(json, "change_percent", number_fixed(100 * row->relative, 2));
    } else {
        json_null(json, "change_percent");
    }
    double ends[2];
    if (interval_percent(row, quantity, ends)) {
        json_begin_array(json, "interval_percent");
        json_number(json, NULL, number_fixed(ends[0], 2));
        json_number(json, NULL, number_fixed(ends[1], 2));
        json_end_array(json);
    }
    json_bool(json, "within_noise", row->within_noise);
}

static void write_json_per_call(struct json *json, const struct diff_row *row)
{
    json_begin_object(json, "per_call");
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        json_begin_object(json, CALL_PERCENTILE_ROWS[i].name);
        json_ms(json, "base_ms", row->per_call[i].base_ns);
        json_ms(json, "now_ms", row->per_call[i].now_ns);
        json_number(json, "change_percent", number_fixed(percent_of(&row->per_call[i]), 2));
        json_bool(json, "within_noise", row->per_call[i].within_noise);
        json_end_object(json);
    }
    json_end_object(json);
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
    if (row->has_per_call) {
        write_json_per_call(json, row);
    }
    json_end_object(json);
}

static void write_json(const struct diff_report *report, struct json *json)
{
    const struct diff *diff = report->diff;
    json_begin_object(json, NULL);
    json_integer(json, "version", JSON_VERSION);
    json_text(json, "quantity", quantity_name(diff->quantity).text);
    json_begin_object(json, "base");
    json_integer(json, "runs", report->runs->base_count);
    json_summary(json, summary_of(report->runs->base, report->runs->base_count));
    json_end_object(json);
    json_begin_object(json, "now");
    json_integer(json, "runs", report->runs->now_count);
    json_summary(json, summary_of(report->runs->now, report->runs->now_count));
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
