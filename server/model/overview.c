/* A fixed-size outline of an archived series, so that a zoomed-out graph need not read it all. */
#include "server/model/capped.h"
#include "server/model/session.h"

enum { MAX_STRETCHES = 8192 };

void stretch_add(struct stretch *stretch, struct stretch frame)
{
    if (frame.marks & MARK_EMPTY) {
        return;
    }
    uint32_t marks = (stretch->marks | frame.marks) & ~(uint32_t)MARK_EMPTY;
    if ((stretch->marks & MARK_EMPTY) || frame.length_ns > stretch->length_ns) {
        *stretch = frame;
    }
    stretch->marks = marks;
}

static void join_pairs(struct series *series)
{
    struct stretch *stretches = series->overview.items;
    for (uint32_t i = 0; i < series->overview.count; i++) {
        if (i % 2) {
            stretch_add(&stretches[i / 2], stretches[i]);
        } else {
            stretches[i / 2] = stretches[i];
        }
    }
    series->overview.count = (series->overview.count + 1) / 2;
    series->stretch_bits++;
}

void series_note_in_overview(struct series *series, struct stretch frame)
{
    struct model *model = series->session->model;
    if (!model->archive.replay) {
        return;
    }
    while (frame.number >> series->stretch_bits >= series->overview.count) {
        if (frame.number >> series->stretch_bits < MAX_STRETCHES &&
            VECTOR_MAKE_ROOM(&model->lasting, series->overview)) {
            series->overview.items[series->overview.count++] =
                (struct stretch){.marks = MARK_EMPTY};
        } else if (frame.number >> series->stretch_bits) {
            join_pairs(series);
        } else {
            return;
        }
    }
    series->first_number = lesser(series->first_number, frame.number);
    stretch_add(&series->overview.items[frame.number >> series->stretch_bits], frame);
}
