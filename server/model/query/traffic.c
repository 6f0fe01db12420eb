/* The selected zone's calls a second and their lengths, along the frame axis. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"
#include "server/model/store/slow_calls.h"

#include <math.h>

/* Each must be decoded. The kept slowest calls show the peaks among the others. */
enum { MOST_FRAMES_OF_A_COLUMN = 8 };

static bool add_longest(struct inquiry *inquiry, const struct kept_frame *frame,
                        struct traffic *traffic)
{
    const struct choice *choice = inquiry->leading;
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

static double longest_kept_ns(const struct inquiry *inquiry, uint64_t from_ns, double until_ns)
{
    const struct choice *choice = inquiry->leading;
    for (uint32_t i = 0; i < choice->session->slow.zones.count; i++) {
        const struct slow_zone *slow = &choice->session->slow.zones.items[i];
        for (uint32_t k = 0;
             choice->entry_of_zone[slow->zone] == inquiry->selected && k < slow->calls.count; k++) {
            const struct kept_call *call = &slow->calls.items[k];
            if (choice->channels[call->channel] && kept_call_end_ns(call) > from_ns &&
                (double)kept_call_end_ns(call) <= until_ns) {
                return as_real(call->length_ns);
            }
        }
    }
    return 0;
}

static bool fill_column(struct inquiry *inquiry, struct frame_sums *sums, struct column *column)
{
    uint64_t width = inquiry->query->axis.frames_per_column;
    width = width ? width : 1;
    uint64_t from = column->frame.number / width * width;
    double calls = 0, hier_ns = 0, length_ns = 0, frames = 0;
    uint64_t start_ns = 0;
    for (uint64_t number = from; frames < MOST_FRAMES_OF_A_COLUMN && number < from + width;) {
        const struct kept_frame *frame = frames_from(inquiry->leading->axis, number);
        if (!frame || frame->number >= from + width) {
            break;
        }
        number = frame->number + 1;
        start_ns = frames > 0 ? start_ns : frame->start_ns;
        frames += 1;
        frame_sums_take(sums, frame);
        calls += as_real(sums->rows[0][QUANTITY_CALLS]);
        hier_ns += as_real(sums->rows[0][QUANTITY_HIER]);
        length_ns += as_real(frame->length_ns);
        if (sums->ran.count && !add_longest(inquiry, frame, &column->traffic)) {
            return false;
        }
    }
    struct traffic *traffic = &column->traffic;
    if (frames == MOST_FRAMES_OF_A_COLUMN) {
        double until_ns = as_real(start_ns) + length_ns / frames * as_real(width);
        traffic->longest_ns =
            fmax(traffic->longest_ns, longest_kept_ns(inquiry, start_ns, until_ns));
    }
    traffic->calls_per_second = length_ns > 0 ? calls * 1e9 / length_ns : 0;
    /* A call can have its time in one frame and end in the next. */
    traffic->mean_ns = calls > 0 ? fmin(hier_ns / calls, traffic->longest_ns) : 0;
    return true;
}

bool answer_traffic(struct inquiry *inquiry)
{
    struct frame_sums sums;
    if (inquiry->selected == NOWHERE || !inquiry->answer->summary.automatic_frames) {
        return true;
    }
    inquiry->entries.items[inquiry->selected].row = 0;
    bool filled = frame_sums_open(inquiry, inquiry->leading, 1, &sums);
    for (size_t i = 0; filled && i < inquiry->columns.count; i++) {
        struct column *column = &inquiry->columns.items[i];
        filled = (column->frame.marks & MARK_EMPTY) || fill_column(inquiry, &sums, column);
    }
    inquiry->entries.items[inquiry->selected].row = NOWHERE;
    return filled;
}
