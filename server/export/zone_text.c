/* The `text` format. */
#include "server/export/ask.h"
#include "server/export/caption.h"
#include "server/export/exclusions.h"
#include "server/export/lock_report.h"
#include "server/export/per_call.h"
#include "server/export/table.h"

#include <inttypes.h>

enum { SHOWN_MESSAGES = 10 };

struct report {
    const struct query *query;
    const struct answer *answer;
};

static struct number over_median(const struct zone_row *row, uint32_t quantity)
{
    double excess = row->over_median.of[quantity];
    return !figures_have(&row->over_median, quantity) ? (struct number){"-"}
           : quantity_is_time(quantity)               ? number_signed(excess / 1e6, 3)
                                                      : number_signed(excess, 0);
}

static bool fill_zone(void *context, size_t index, struct table_cell *cells)
{
    const struct report *report = context;
    const struct answer *answer = report->answer;
    bool is_zone = index < answer->zones.count;
    const struct zone_row *row = is_zone ? &answer->zones.items[index]
                                         : &answer->own_rows.items[index - answer->zones.count];
    table_name_zone(&cells[0], &row->zone);
    cells[0].figures = &row->figures;
    cells[1].number = number_fixed(row->figures.self_ns / 1e6, 3);
    if (!is_zone) {
        return row->figures.self_ns >= report->query->min_self_ns &&
               row->figures.self_ns >= report->query->min_hier_ns;
    }
    cells[2].number = table_hier_ms(&row->zone, &row->figures);
    cells[3].number = report->query->scope == SCOPE_SMOOTHED ? number_fixed(row->figures.calls, 2)
                                                             : number_count(row->figures.calls);
    cells[4].number = number_fixed(row->heat, 2);
    cells[4].text = answer->summary.stretch.has_aged ? "-" : NULL;
    cells[5].number = over_median(row, report->query->quantity);
    return true;
}

static void write_zones(struct report *report, FILE *out)
{
    const struct query *query = report->query;
    char excess[sizeof(struct quantity_label) + sizeof " vs usual"];
    snprintf(excess, sizeof excess, "%s vs usual", quantity_title(query->quantity, "").text);
    bool has_median = query->scope == SCOPE_FRAME && quantity_is_summed(query->quantity);
    struct table table = {
        .columns = {{"zone", true},
                    {"self ms", false},
                    {"hier ms", false},
                    {"calls", false},
                    {"heat", false},
                    {has_median ? excess : NULL, false}},
        .row_count = report->answer->zones.count + report->answer->own_rows.count,
        .fill = fill_zone,
        .context = report,
    };
    table_add_quantities(&table, query, &report->answer->summary, TABLE_COLUMNS(1, 4));
    table_write(&table, out);
}

static void write_frame_times(const struct summary *summary, FILE *out)
{
    const struct distribution *ns = &summary->frame_ns;
    if (summary->automatic_frames) {
        fputs("The program marks no frames; iprof_frame() adds figures per frame.\n", out);
    } else if (ns->count > 0) {
        fprintf(out, "Frame ms: mean %s, p50 %s, p95 %s, p99 %s, max %s; %" PRIu64 " hitch%s%s.\n",
                number_fixed(ns->mean / 1e6, 3).text, number_fixed(ns->p50 / 1e6, 3).text,
                number_fixed(ns->p95 / 1e6, 3).text, number_fixed(ns->p99 / 1e6, 3).text,
                number_fixed(ns->max / 1e6, 3).text, summary->hitches,
                summary->hitches == 1 ? "" : "es",
                summary->kept_frames_only ? " (percentiles cover the kept frames only)" : "");
    } else {
        fputs("No frame has ended since start-up.\n", out);
    }
}

static void write_cost(const struct answer *answer, FILE *out)
{
    if (answer->summary.zone_cost_ns > 0) {
        double percent = 100 * answer->summary.cost_share;
        fprintf(out, "Profiler cost: %s %s%% of the CPU time, at %s a zone.\n",
                percent < 0.01 ? "under" : "about",
                number_fixed(percent < 0.01 ? 0.01 : percent, 2).text,
                number_duration(answer->summary.zone_cost_ns).text);
    }
    size_t distorted = 0;
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        if (row->distorted && ++distorted <= MAX_EXCLUSIONS) {
            fputs(distorted == 1 ? "So short that measuring distorts them: " : ", ", out);
            write_zone_name(&row->zone, out);
        }
    }
    if (distorted > MAX_EXCLUSIONS) {
        fprintf(out, " and %zu more", distorted - MAX_EXCLUSIONS);
    }
    fputs(distorted > 0 ? ".\n" : "", out);
    exclusions_write(answer, out);
}

static bool fill_counter(void *context, size_t index, struct table_cell *cells)
{
    const struct report *report = context;
    const struct counter_row *counter = &report->answer->counters.items[index];
    cells[0].text = counter->name;
    cells[1].number = number_exact(counter->last);
    cells[2].number = number_exact(counter->min);
    cells[3].number = number_exact(counter->max);
    cells[4].text = counter_unit_name(counter->unit);
    return true;
}

static void write_counters(struct report *report, FILE *out)
{
    struct table table = {
        .columns = {{"counter", true}, {"last", false}, {"min", false}, {"max", false}},
        .row_count = report->answer->counters.count,
        .fill = fill_counter,
        .context = report,
    };
    for (size_t i = 0; i < table.row_count; i++) {
        if (*counter_unit_name(report->answer->counters.items[i].unit)) {
            table.columns[4] = (struct table_column){"unit", true};
        }
    }
    if (table.row_count > 0) {
        fputc('\n', out);
        table_write(&table, out);
    }
}

/* Newest first, as in an answer. */
struct message_list {
    const struct message_row *rows[SHOWN_MESSAGES];
    size_t count;
};

static bool fill_message(void *context, size_t index, struct table_cell *cells)
{
    const struct message_list *list = context;
    const struct message_row *message = list->rows[list->count - 1 - index];
    cells[0].number = number_count((double)message->frame);
    cells[1].number = number_local_time(message->unix_ns);
    cells[2].text = message->channel;
    cells[3].text = message->text;
    return true;
}

static void write_messages(const struct report *report, FILE *out)
{
    const struct answer *answer = report->answer;
    struct message_list list = {0};
    size_t left_out = 0;
    for (size_t i = 0; i < answer->messages.count; i++) {
        const struct message_row *message = &answer->messages.items[i];
        if (report->query->scope == SCOPE_FRAME && message->frame != answer->summary.frame.number) {
            continue;
        }
        if (list.count < SHOWN_MESSAGES) {
            list.rows[list.count++] = message;
        } else {
            left_out++;
        }
    }
    struct table table = {
        .columns = {{"frame", false}, {"time", true}, {"channel", true}, {"message", true}},
        .row_count = list.count,
        .fill = fill_message,
        .context = &list,
    };
    if (list.count > 0) {
        fputc('\n', out);
        table_write(&table, out);
    }
    if (left_out > 0) {
        fprintf(out, "The JSON report also has %zu earlier message%s.\n", left_out,
                plural(left_out));
    }
}

static void write_open_zones(const struct answer *answer, FILE *out)
{
    for (size_t i = 0; answer->summary.stalled_ns > 0 && i < answer->open_zones.count; i++) {
        const struct open_zone_row *open = &answer->open_zones.items[i];
        fputs("  ", out);
        write_printable(open->lane.name, out);
        fputs(" has been in ", out);
        write_zone_name(&open->zone, out);
        fprintf(out, " for %s\n", number_duration((double)open->open_ns).text);
    }
}

static bool write_report(void *out, const struct query *query, const struct answer *answer,
                         struct failure *failure)
{
    (void)failure;
    struct report report = {query, answer};
    caption_write_title(query, &answer->summary, out);
    write_zones(&report, out);
    fputc('\n', out);
    if (query->scope == SCOPE_FRAME) {
        write_printable(answer->summary.verdict.sentence, out);
        fputc('\n', out);
    }
    write_frame_times(&answer->summary, out);
    write_cost(answer, out);
    caption_write_warnings(&answer->summary, out);
    write_open_zones(answer, out);
    lock_report_write_text(answer, out);
    per_call_write_table(query, answer, out);
    write_counters(&report, out);
    write_messages(&report, out);
    return true;
}

bool export_text(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    uint32_t parts = PART_ZONES | PART_COUNTERS | PART_MESSAGES | PART_OPEN_ZONES | PART_LOCKS |
                     PART_CALL_PERCENTILES;
    parts |= query->scope == SCOPE_FRAME ? PART_PERCENTILES : 0;
    struct query work_first = *query;
    work_first.waits_last = true;
    return export_pages(asker, &work_first, parts, write_report, out, out, failure);
}
