/* The selected zone's calls a second and their lengths in all chosen processes, along the axis. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"
#include "server/model/store/slow_calls.h"

#include <math.h>

/* Each must be decoded. The kept slowest calls show the peaks among the others. */
enum { MOST_FRAMES_OF_A_COLUMN = 8 };

/* A column's time, from the epoch, and the calls in the part of it that is read. */
struct column_time {
    uint64_t start_ns, read_until_ns, end_ns;
    uint64_t first; /* of the leading process's frames */
    double calls, hier_ns;
};

static struct column_time time_of_column(struct inquiry *inquiry, const struct column *column)
{
    uint64_t width = inquiry->query->axis.frames_per_column;
    width = width ? width : 1;
    uint64_t from = column->frame.number / width * width;
    uint64_t most =
        MOST_FRAMES_OF_A_COLUMN / lesser(inquiry->choices.count, MOST_FRAMES_OF_A_COLUMN);
    uint64_t started_ns = inquiry->leading->session->hello.started_unix_ns;
    struct series *axis = inquiry->leading->axis;
    const struct kept_frame *frame = frames_from(axis, from);
    if ((column->frame.marks & MARK_EMPTY) || !frame) {
        return (struct column_time){0};
    }
    struct column_time time = {.start_ns = started_ns + frame->start_ns, .first = frame->number};
    uint64_t last_read = lesser(frame->number + most, from + width) - 1;
    frame = frames_until(axis, last_read);
    time.read_until_ns = frame ? started_ns + frame->start_ns + frame->length_ns : 0;
    frame = frames_until(axis, from + width - 1);
    time.end_ns = frame ? started_ns + frame->start_ns + frame->length_ns : 0;
    return time;
}

static bool add_longest(struct inquiry *inquiry, const struct choice *choice,
                        const struct kept_frame *frame, struct traffic *traffic)
{
    struct message_parts parts;
    if (!frames_decode(inquiry->model, frame->messages, &frame_schema, &parts)) {
        return false;
    }
    for (size_t i = 0; i < parts.count; i++) {
        const struct measures *measures = &((const struct frame *)parts.items)[i].measures;
        uint64_t id = 0;
        for (size_t k = 0; k < measures->samples.count; k++) {
            id += (uint64_t)measures->samples.items[k].node_step;
            uint32_t node = session_node(choice->session, id);
            if (choice_entry(choice, node) == inquiry->selected &&
                choice->channels[session_channel_zone_of(choice->session, node)->channel]) {
                traffic->longest_ns =
                    fmax(traffic->longest_ns, as_real(measures->samples.items[k].longest_ns));
            }
        }
    }
    return true;
}

static double longest_kept_ns(const struct inquiry *inquiry, const struct choice *choice,
                              uint64_t from_ns, uint64_t until_ns)
{
    for (uint32_t i = 0; i < choice->session->slow.zones.count; i++) {
        const struct slow_zone *slow = &choice->session->slow.zones.items[i];
        for (uint32_t k = 0;
             choice->entry_of_zone[slow->zone] == inquiry->selected && k < slow->calls.count; k++) {
            const struct kept_call *call = &slow->calls.items[k];
            if (choice->channels[call->channel] && kept_call_end_ns(call) > from_ns &&
                kept_call_end_ns(call) <= until_ns) {
                return as_real(call->length_ns);
            }
        }
    }
    return 0;
}

/* Another process's frames begin at other times, so each counts by its part in the column. */
static bool add_process(struct inquiry *inquiry, const struct choice *choice,
                        struct frame_sums *sums, struct column_time *time, struct traffic *traffic)
{
    uint64_t started_ns = choice->session->hello.started_unix_ns;
    uint64_t from_ns = excess(time->start_ns, started_ns);
    uint64_t until_ns = excess(time->read_until_ns, started_ns), covered_ns = 0;
    const struct kept_frame *frame = frames_until(choice->axis, MAX_FRAME_NUMBER);
    if (time->end_ns <= started_ns || !frame || from_ns >= frame->start_ns + frame->length_ns) {
        return true;
    }
    double calls = 0;
    frame = frames_from(choice->axis, choice == inquiry->leading
                                          ? time->first
                                          : excess(frames_number_at(choice->axis, 0, from_ns), 1));
    while (frame && frame->start_ns < until_ns) {
        uint64_t number = frame->number;
        uint64_t inside_ns = excess(lesser(frame->start_ns + frame->length_ns, until_ns),
                                    frame->start_ns > from_ns ? frame->start_ns : from_ns);
        if (inside_ns) {
            double share = as_real(inside_ns) / as_real(frame->length_ns);
            frame_sums_take(sums, frame);
            calls += share * as_real(sums->rows[0][QUANTITY_CALLS]);
            time->hier_ns += share * as_real(sums->rows[0][QUANTITY_HIER]);
            covered_ns += inside_ns;
            if (sums->ran.count && !add_longest(inquiry, choice, frame, traffic)) {
                return false;
            }
        }
        frame = frames_from(choice->axis, number + 1);
    }
    /* What one that runs has not sent is on its way, or lost. One that has ended did no more. */
    bool is_open = choice == inquiry->leading || session_state(choice->session) == SESSION_LIVE;
    uint64_t length_ns = is_open ? covered_ns : excess(time->read_until_ns, time->start_ns);
    traffic->calls_per_second += length_ns ? calls * 1e9 / as_real(length_ns) : 0;
    time->calls += calls;
    if (time->end_ns > time->read_until_ns) {
        traffic->longest_ns = fmax(traffic->longest_ns, longest_kept_ns(inquiry, choice, from_ns,
                                                                        time->end_ns - started_ns));
    }
    return true;
}

bool answer_traffic(struct inquiry *inquiry)
{
    size_t count = inquiry->columns.count;
    if (inquiry->selected == NOWHERE || !inquiry->answer->summary.automatic_frames || !count) {
        return true;
    }
    struct column *columns = inquiry->columns.items;
    struct column_time *times = inquiry_scratch(inquiry, count, sizeof *times);
    for (size_t i = 0; times && i < count; i++) {
        times[i] = time_of_column(inquiry, &columns[i]);
    }
    inquiry->entries.items[inquiry->selected].row = 0;
    bool filled = times;
    for (size_t k = 0; filled && k < inquiry->choices.count; k++) {
        const struct choice *choice = &inquiry->choices.items[k];
        struct frame_sums sums;
        filled = frame_sums_open(inquiry, choice, 1, &sums);
        for (size_t i = 0; filled && i < count; i++) {
            filled = add_process(inquiry, choice, &sums, &times[i], &columns[i].traffic);
        }
    }
    inquiry->entries.items[inquiry->selected].row = NOWHERE;
    for (size_t i = 0; filled && i < count; i++) {
        struct traffic *traffic = &columns[i].traffic;
        /* A call can have its time in one frame and end in the next. */
        traffic->mean_ns =
            times[i].calls > 0 ? fmin(times[i].hier_ns / times[i].calls, traffic->longest_ns) : 0;
    }
    return filled;
}
