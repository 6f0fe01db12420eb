/* The program's counters, now and along the frame axis. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"
#include "server/model/store/identity.h"

#include <math.h>

/* Moves forwards through series 0, and has each counter's value as of where it is. */
struct counter_walk {
    const struct choice *choice;
    double *values;
    uint32_t position; /* in the history */
};

static void apply_counters(const struct counter_walk *walk, const struct kept_frame *frame)
{
    for (uint32_t i = 0; frame && i < frame->counter_count; i++) {
        if (frame->counters[i].counter <= walk->choice->session->counters.count) {
            walk->values[frame->counters[i].counter - 1] = frame->counters[i].last;
        }
    }
}

static void walk_to(struct counter_walk *walk, const struct frame_info *target)
{
    const struct session *session = walk->choice->session;
    struct series *series = session->series.items[0];
    bool by_number = walk->choice->axis == series;
    if (by_number && target->number < frames_memory_start(series)) {
        apply_counters(walk, frames_exactly(series, target->number));
        return;
    }
    for (uint32_t i = 0; !walk->position && i < session->counters.count; i++) {
        walk->values[i] = session->counters.items[i].aged;
    }
    for (; walk->position < series->history_count; walk->position++) {
        const struct kept_frame *frame = series_frame_at(series, walk->position);
        if (by_number ? frame->number > target->number
                      : session->hello.started_unix_ns + frame->start_ns > target->start_unix_ns) {
            break;
        }
        apply_counters(walk, frame);
    }
}

/* `row_of` gives the leading session's counters their rows. */
static bool add_past_values(struct inquiry *inquiry, struct counter_row *rows,
                            const uint32_t *row_of)
{
    uint32_t count = inquiry->leading->session->counters.count;
    struct counter_walk walk = {inquiry->leading, inquiry_scratch(inquiry, count, sizeof(double)),
                                0};
    if (!walk.values) {
        return false;
    }
    for (size_t at = 0; count && at < inquiry->columns.count; at++) {
        const struct frame_info *frame = &inquiry->columns.items[at].frame;
        if (!(frame->marks & MARK_EMPTY)) {
            walk_to(&walk, frame);
        }
        for (uint32_t i = 0; i < count; i++) {
            if (row_of[i] != NOWHERE) {
                rows[row_of[i]].history.items[at] = walk.values[i];
            }
        }
    }
    if (count && inquiry->query->scope == SCOPE_FRAME) {
        memset(walk.values, 0, count * sizeof *walk.values);
        walk.position = 0;
        walk_to(&walk, &inquiry->answer->summary.frame);
        for (uint32_t i = 0; i < count; i++) {
            if (row_of[i] != NOWHERE) {
                rows[row_of[i]].last = walk.values[i];
            }
        }
    }
    return true;
}

struct counter_table {
    struct key_index of_name;
    VECTOR(struct counter_row) rows;
};

/* Returns the counter's row, or NOWHERE out of memory. A later session's value is the last. */
static uint32_t merge_counter(struct inquiry *inquiry, struct counter_table *table,
                              const struct known_counter *counter)
{
    if (!key_index_reserve(&table->of_name, &inquiry->scratch, 1) ||
        !VECTOR_MAKE_ROOM(&inquiry->out, table->rows)) {
        inquiry->out_of_memory = true;
        return NOWHERE;
    }
    uint32_t at =
        key_index_intern(&table->of_name, identity_of_text(counter->name), table->rows.count);
    struct counter_row *row = &table->rows.items[at];
    if (at == table->rows.count) {
        table->rows.count++;
        size_t columns = inquiry->columns.count;
        *row = (struct counter_row){
            .name = inquiry_text(inquiry, counter->name),
            .min = counter->min,
            .max = counter->max,
            .history = {inquiry_items(inquiry, columns, sizeof(double)), columns}};
    }
    row->unit = counter->unit ? counter->unit : row->unit;
    row->last = counter->last;
    row->min = fmin(row->min, counter->min);
    row->max = fmax(row->max, counter->max);
    return at;
}

static struct known_counter counter_in_scope(const struct choice *choice, uint32_t position)
{
    struct known_counter counter = choice->session->counters.items[position];
    if (choice->stretch) {
        const struct counter_sample *samples = choice->stretch->sum.counters;
        struct counter_sample sample = samples ? samples[position] : (struct counter_sample){0};
        counter.has_value = sample.counter != 0;
        counter.last = sample.last;
        counter.min = sample.min;
        counter.max = sample.max;
    }
    return counter;
}

bool answer_counters(struct inquiry *inquiry)
{
    struct counter_table table = {0};
    uint32_t *row_of = inquiry_scratch(inquiry, MAX_COUNTERS, sizeof *row_of);
    for (size_t i = 0; row_of && i < inquiry->choices.count; i++) {
        const struct session *session = inquiry->choices.items[i].session;
        for (uint32_t k = 0; k < session->counters.count && !inquiry->out_of_memory; k++) {
            struct known_counter counter = counter_in_scope(&inquiry->choices.items[i], k);
            row_of[k] = counter.has_value ? merge_counter(inquiry, &table, &counter) : NOWHERE;
        }
    }
    inquiry->answer->counters.items = table.rows.items;
    inquiry->answer->counters.count = table.rows.count;
    return row_of && !inquiry->out_of_memory &&
           (!table.rows.count || add_past_values(inquiry, table.rows.items, row_of));
}
