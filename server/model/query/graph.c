/* The frame axis, and zones' values along it. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"

enum { MAX_HISTORY_VALUES = 1 << 22 };

/* A group counts in the column that holds its longest frame. Returns where the frames go on. */
static uint64_t add_overview(const struct series *series, struct frame_group *column, uint64_t from,
                             uint64_t end)
{
    uint32_t bits = series->group_bits;
    uint64_t covered = lesser(frames_memory_start(series) >> bits, series->overview.count) << bits;
    if (!frames_archived(series, from) || end - from < UINT64_C(1) << bits || from >= covered) {
        return from;
    }
    end = lesser(end, covered);
    for (uint64_t i = from >> bits; i << bits < end; i++) {
        const struct frame_group *group = &series->overview.items[i];
        if (group->number >= from && group->number < end) {
            frame_group_add(column, *group);
        }
    }
    /* Worst frames from before the archive's start are in no group. */
    for (const struct kept_frame *frame = series_frame_from(series, from);
         frame && frame->number < end; frame = series_frame_from(series, frame->number + 1)) {
        frame_group_add(column, frames_as_group(frame));
    }
    return end;
}

static struct frame_info fill_column(struct series *series, uint64_t from, uint64_t end)
{
    struct frame_group column = {.number = from, .marks = MARK_EMPTY};
    uint32_t gap = 0;
    for (uint64_t number = add_overview(series, &column, from, end); number < end;) {
        const struct kept_frame *frame = frames_from(series, number);
        if (frame && frame->lost_before && frame->number < end + frame->lost_before &&
            frame->number > from) {
            gap = MARK_GAP;
        }
        if (!frame || frame->number >= end) {
            break;
        }
        frame_group_add(&column, frames_as_group(frame));
        number = frame->number + 1;
    }
    column.marks |= gap;
    return column.marks & MARK_EMPTY ? (struct frame_info){.number = from, .marks = column.marks}
                                     : frames_info(series, column);
}

bool inquiry_axis(struct inquiry *inquiry)
{
    const struct axis *axis = &inquiry->query->axis;
    struct column *columns = inquiry_items(inquiry, axis->columns, sizeof *columns);
    if (!columns) {
        return false;
    }
    uint64_t width = axis->frames_per_column ? axis->frames_per_column : 1;
    uint64_t end = axis->end ? lesser(axis->end, MAX_FRAME_NUMBER)
                             : inquiry->answer->summary.last_kept_frame + 1;
    uint64_t last = (end - 1) / width;
    for (uint32_t i = 0; i < axis->columns; i++) {
        uint64_t back = axis->columns - 1 - i;
        if (back > last) {
            columns[i].frame.marks = MARK_EMPTY;
            continue;
        }
        uint64_t from = (last - back) * width;
        columns[i].frame = fill_column(inquiry->leading->axis, from, lesser(from + width, end));
    }
    inquiry->columns.items = columns;
    inquiry->columns.count = axis->columns;
    return true;
}

static void sum_column(struct inquiry *inquiry, struct frame_sums *sums, size_t column)
{
    const struct frame_info *frame = &inquiry->columns.items[column].frame;
    frame_sums_take(sums, frame->marks & MARK_EMPTY
                              ? NULL
                              : frames_exactly(inquiry->leading->axis, frame->number));
}

static void set_zone_value(struct inquiry *inquiry, const struct frame_sums *sums, size_t column)
{
    uint32_t row = inquiry->entries.items[inquiry->selected].row;
    inquiry->columns.items[column].zone_value =
        as_real(sums->rows[row][inquiry_frame_quantity(inquiry)]);
}

bool zone_rows_add_history(struct inquiry *inquiry, struct zone_row *rows, size_t count)
{
    const struct query *query = inquiry->query;
    size_t all = inquiry->columns.count;
    size_t width = query->row_columns ? lesser(query->row_columns, all) : all;
    if (count * width > MAX_HISTORY_VALUES) {
        return inquiry_fail(inquiry, ANSWER_REFUSED,
                            "%zu rows of %zu columns are past the limit of %d values", count, width,
                            MAX_HISTORY_VALUES);
    }
    struct frame_sums sums;
    double *values = inquiry_items(inquiry, count * width, sizeof *values);
    if (!values || !frame_sums_open(inquiry, inquiry->leading, count, &sums)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        rows[i].history.items = values + i * width;
        rows[i].history.count = width;
    }
    bool has_selected =
        inquiry->selected != NOWHERE && inquiry->entries.items[inquiry->selected].row != NOWHERE;
    for (size_t at = 0; count && at < width; at++) {
        sum_column(inquiry, &sums, all - width + at);
        for (size_t i = 0; i < sums.ran.count; i++) {
            size_t row = sums.ran.items[i];
            values[row * width + at] = as_real(sums.rows[row][inquiry_frame_quantity(inquiry)]);
        }
        if (has_selected) {
            set_zone_value(inquiry, &sums, all - width + at);
        }
    }
    inquiry->valued_columns = has_selected ? width : 0;
    return true;
}

bool answer_graph(struct inquiry *inquiry)
{
    inquiry->answer->columns.items = inquiry->columns.items;
    inquiry->answer->columns.count = inquiry->columns.count;
    if (inquiry->selected == NOWHERE) {
        return true;
    }
    struct frame_sums sums;
    inquiry->entries.items[inquiry->selected].row = 0;
    if (!frame_sums_open(inquiry, inquiry->leading, 1, &sums)) {
        return false;
    }
    for (size_t at = 0; at < inquiry->columns.count - inquiry->valued_columns; at++) {
        sum_column(inquiry, &sums, at);
        set_zone_value(inquiry, &sums, at);
    }
    inquiry->entries.items[inquiry->selected].row = NOWHERE;
    return true;
}
