/* The `csv` and `frames` formats. */
#include "server/export/ask.h"
#include "server/export/csv.h"
#include "server/export/number.h"

#include <inttypes.h>

static bool write_zones(void *context, const struct query *query, const struct answer *answer,
                        struct failure *failure)
{
    (void)query, (void)failure;
    const struct csv *csv = context;
    const struct summary *summary = &answer->summary;
    csv_write_text(csv, summary->processes.count > 0 ? summary->processes.items[0].command : "");
    fputs(CSV_END "name,self (ms),hier (ms),calls" CSV_END, csv->out);
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        csv_write_text(csv, row->zone.name);
        fprintf(csv->out, ",%s,%s,%s" CSV_END, number_ms(row->figures.self_ns).text,
                number_ms(row->figures.hier_ns).text, number_count(row->figures.calls).text);
    }
    return true;
}

bool export_csv(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    struct csv csv = csv_open(out);
    return export_pages(asker, query, PART_ZONES, write_zones, &csv, out, failure);
}

static void write_frame(const struct csv *csv, const struct answer *answer,
                        const struct frame_row *row)
{
    struct number length = number_ms((double)row->frame.length_ns);
    for (size_t i = 0; i < row->cells.count; i++) {
        const struct frame_cell *cell = &row->cells.items[i];
        fprintf(csv->out, "%" PRIu64 ",%s,", row->frame.number, length.text);
        csv_write_text(csv, answer->frame_zones.items[cell->zone].name);
        fprintf(csv->out, ",%s,%s,%" PRIu64 CSV_END, number_ms((double)cell->self_ns).text,
                number_ms((double)cell->hier_ns).text, cell->calls);
    }
}

static bool write_frames(void *context, const struct query *query, const struct answer *answer,
                         struct failure *failure)
{
    (void)failure;
    const struct csv *csv = context;
    if (query->cursor == 0) {
        fputs("frame,frame (ms),name,self (ms),hier (ms),calls" CSV_END, csv->out);
    }
    for (size_t i = 0; i < answer->frames.count; i++) {
        write_frame(csv, answer, &answer->frames.items[i]);
    }
    return true;
}

bool export_frames(struct asker asker, const struct query *query, FILE *out,
                   struct failure *failure)
{
    struct csv csv = csv_open(out);
    return export_pages(asker, query, PART_FRAMES, write_frames, &csv, out, failure);
}
