/* The `csv` and `frames` formats. */
#include "protocol/bounds.h"
#include "server/export/ask.h"
#include "server/export/csv.h"
#include "server/export/quantity.h"

#include <inttypes.h>
#include <string.h>

static void write_titles(const struct query *query, const struct quantity_list *columns, FILE *out)
{
    for (size_t i = 0; i < columns->count; i++) {
        fprintf(out, ",%s", quantity_title(columns->items[i], " (ms)").text);
    }
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        if (query->call_columns >> i & 1) {
            fprintf(out, ",call %s (ms)", CALL_PERCENTILE_ROWS[i].title);
        }
    }
}

static bool write_zones(void *context, const struct query *query, const struct answer *answer,
                        struct failure *failure)
{
    (void)failure;
    const struct csv *csv = context;
    const struct summary *summary = &answer->summary;
    struct quantity_list columns = quantities_listed(query);
    csv_write_text(csv, summary->processes.count > 0 ? summary->processes.items[0].command : "");
    fputs(CSV_END "name", csv->out);
    write_titles(query, &columns, csv->out);
    fputs(CSV_END, csv->out);
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        csv_write_text(csv, row->zone.name);
        for (size_t k = 0; k < columns.count; k++) {
            csv_write_quantity(csv, &row->figures, columns.items[k]);
        }
        for (size_t k = 0; k < CALL_PERCENTILES; k++) {
            if (query->call_columns >> k & 1) {
                fprintf(csv->out, ",%s",
                        row->per_call_ns.count ? number_ms(row->per_call_ns.at[k]).text : "");
            }
        }
        fputs(CSV_END, csv->out);
    }
    return true;
}

bool export_csv(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    struct csv csv = csv_open(out);
    uint32_t parts = PART_ZONES | (query->call_columns ? PART_CALL_PERCENTILES : 0U);
    return export_pages(asker, query, parts, write_zones, &csv, out, failure);
}

/* A collector that does not know `quantities` sends no values, and those are then absent. */
static struct figures figures_of_cell(const struct query *query, const struct frame_row *row,
                                      size_t index)
{
    const struct frame_cell *cell = &row->cells.items[index];
    struct figures figures = {
        .of = {(double)cell->self_ns, (double)cell->hier_ns, (double)cell->calls}};
    size_t width = query->quantities.count;
    for (size_t i = 0; row->values.count == row->cells.count * width && i < width; i++) {
        uint64_t quantity = query->quantities.items[i];
        int64_t value = row->values.items[index * width + i];
        if (quantity < QUANTITY_COUNT && value != ABSENT_VALUE) {
            figures.of[quantity] = (double)value;
            figures.measured |= MEASURE_BIT(quantity_measure((uint32_t)quantity));
        }
    }
    return figures;
}

struct frames_csv {
    struct csv csv;
    struct arena arena;
    struct frames_column {
        const char *counter;
        struct number value; /* in the frame in hand; empty if it was not set */
    } * columns;
    size_t count;
};

static bool open_counter_columns(struct frames_csv *frames, const struct answer *answer)
{
    frames->columns = arena_array(&frames->arena, answer->counters.count, sizeof *frames->columns);
    for (; frames->columns && frames->count < answer->counters.count; frames->count++) {
        const struct counter_row *counter = &answer->counters.items[frames->count];
        const char *unit = counter_unit_name(counter->unit);
        char title[MAX_NAME_BYTES + 32];
        snprintf(title, sizeof title, "%s (%s)", counter->name, *unit ? unit : "counter");
        fputc(',', frames->csv.out);
        csv_write_text(&frames->csv, title);
        if (!(frames->columns[frames->count].counter = arena_text(&frames->arena, counter->name))) {
            return false;
        }
    }
    return frames->columns != NULL;
}

static void fill_counter_columns(struct frames_csv *frames, const struct frame_row *row)
{
    for (size_t i = 0; i < frames->count; i++) {
        frames->columns[i].value.text[0] = '\0';
    }
    /* They mostly come in the order of the columns, so each search goes on from the last. */
    for (size_t i = 0, at = 0; i < row->counters.count; i++) {
        for (size_t tried = 0; tried < frames->count; tried++, at = (at + 1) % frames->count) {
            if (strcmp(frames->columns[at].counter, row->counters.items[i].name) == 0) {
                frames->columns[at].value = number_exact(row->counters.items[i].last);
                break;
            }
        }
    }
}

static bool write_frames(void *context, const struct query *query, const struct answer *answer,
                         struct failure *failure)
{
    struct frames_csv *frames = context;
    const struct csv *csv = &frames->csv;
    struct quantity_list columns = quantities_listed(query);
    if (query->cursor == 0) {
        fputs("frame,frame (ms),name", csv->out);
        write_titles(query, &columns, csv->out);
        if (!open_counter_columns(frames, answer)) {
            return FAIL(failure, "out of memory");
        }
        fputs(CSV_END, csv->out);
    }
    for (size_t at = 0; at < answer->frames.count; at++) {
        const struct frame_row *row = &answer->frames.items[at];
        struct number length = number_ms((double)row->frame.length_ns);
        fill_counter_columns(frames, row);
        for (size_t i = 0; i < row->cells.count; i++) {
            fprintf(csv->out, "%" PRIu64 ",%s,", row->frame.number, length.text);
            csv_write_text(csv, answer->frame_zones.items[row->cells.items[i].zone].name);
            struct figures figures = figures_of_cell(query, row, i);
            for (size_t k = 0; k < columns.count; k++) {
                csv_write_quantity(csv, &figures, columns.items[k]);
            }
            for (size_t k = 0; k < frames->count; k++) {
                fprintf(csv->out, ",%s", frames->columns[k].value.text);
            }
            fputs(CSV_END, csv->out);
        }
    }
    return true;
}

bool export_frames(struct asker asker, const struct query *query, FILE *out,
                   struct failure *failure)
{
    struct frames_csv frames = {.csv = csv_open(out)};
    uint32_t parts = PART_FRAMES | (query->quantities.count ? 0U : PART_COUNTERS);
    bool written = export_pages(asker, query, parts, write_frames, &frames, out, failure);
    arena_release(&frames.arena);
    return written;
}
