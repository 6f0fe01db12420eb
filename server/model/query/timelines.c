/* One frame's timeline, cut down to the chosen channels, the window and the resolution. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"

struct drawing {
    struct inquiry *inquiry;
    const struct choice *choice;
    struct timeline_row *row;
    uint64_t from_ns, until_ns;
    uint32_t *lane_of_channel; /* from 1; 0 for a channel with nothing to show */
};

static uint32_t *lane_of(const struct drawing *drawing, uint64_t channel)
{
    return &drawing->lane_of_channel[session_channel(drawing->choice->session, channel)];
}

static bool is_chosen(const struct drawing *drawing, uint64_t channel)
{
    return drawing->choice->channels[session_channel(drawing->choice->session, channel)];
}

/* Lanes come from the whole frame, so that they stay in place while the window moves. */
static void mark_lane(const struct drawing *drawing, uint64_t channel)
{
    *lane_of(drawing, channel) = is_chosen(drawing, channel);
}

static bool number_lanes(const struct drawing *drawing)
{
    const struct session *session = drawing->choice->session;
    VECTOR(struct lane) lanes = {0};
    for (uint32_t i = 0; i < session->channels.count; i++) {
        const struct channel_definition *channel = &session->channels.items[i].definition;
        if (!drawing->lane_of_channel[i]) {
            continue;
        }
        if (!VECTOR_MAKE_ROOM(&drawing->inquiry->out, lanes)) {
            return false;
        }
        lanes.items[lanes.count++] =
            (struct lane){inquiry_text(drawing->inquiry, channel->name), channel->thread};
        drawing->lane_of_channel[i] = lanes.count;
    }
    drawing->row->lanes.items = lanes.items;
    drawing->row->lanes.count = lanes.count;
    return true;
}

/* Returns how many were added at `out`. */
static size_t copy_remarks(const struct drawing *drawing, const struct remark *remarks,
                           size_t count, struct remark *out)
{
    size_t copied = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_chosen(drawing, remarks[i].channel)) {
            mark_lane(drawing, remarks[i].channel);
            out[copied] = remarks[i];
            out[copied++].text = inquiry_text(drawing->inquiry, remarks[i].text);
        }
    }
    return copied;
}

static bool copy_messages(const struct drawing *drawing, const struct kept_frame *frame)
{
    struct timeline_row *row = drawing->row;
    struct message_parts parts = {0};
    if ((frame->marks & MARK_MESSAGE) &&
        !frames_decode(drawing->inquiry->model, frame->messages, &frame_schema, &parts)) {
        return false;
    }
    const struct frame *items = parts.items;
    size_t count = 0;
    for (size_t i = 0; i < parts.count; i++) {
        count += items[i].messages.count;
    }
    row->messages.items = inquiry_items(drawing->inquiry, count, sizeof(struct remark));
    for (size_t i = 0; row->messages.items && i < parts.count; i++) {
        row->messages.count +=
            copy_remarks(drawing, items[i].messages.items, items[i].messages.count,
                         row->messages.items + row->messages.count);
    }
    return row->messages.items != NULL;
}

static bool is_shown(const struct drawing *drawing, uint64_t channel, uint64_t offset_ns,
                     uint64_t length_ns)
{
    return is_chosen(drawing, channel) && offset_ns <= drawing->until_ns &&
           offset_ns + length_ns >= drawing->from_ns;
}

static void copy_stalls(const struct drawing *drawing, const struct timeline *part)
{
    struct timeline_row *row = drawing->row;
    for (size_t i = 0; i < part->stalls.count; i++) {
        const struct stall *stall = &part->stalls.items[i];
        mark_lane(drawing, stall->channel);
        if ((stall->measure == MEASURE_BLOCKED || stall->measure == MEASURE_PREEMPTED) &&
            is_shown(drawing, stall->channel, stall->offset_ns, stall->length_ns)) {
            row->stalls.items[row->stalls.count++] = *stall;
        }
    }
}

static bool copy_spans_and_notes(const struct drawing *drawing, const struct kept_frame *frame)
{
    struct timeline_row *row = drawing->row;
    struct message_parts parts;
    if (!frames_decode(drawing->inquiry->model, frame->timeline, &timeline_schema, &parts)) {
        return false;
    }
    const struct timeline *items = parts.items;
    size_t spans = 0;
    size_t notes = 0;
    size_t stalls = 0;
    for (size_t i = 0; i < parts.count; i++) {
        spans += items[i].spans.count;
        stalls += items[i].stalls.count;
        notes += items[i].notes.count;
        row->flags |= items[i].flags & (TIMELINE_CUT | TIMELINE_CAPTURED);
    }
    row->spans.items = inquiry_scratch(drawing->inquiry, spans, sizeof(struct span));
    row->notes.items = inquiry_items(drawing->inquiry, notes, sizeof(struct remark));
    row->stalls.items = inquiry_items(drawing->inquiry, stalls, sizeof(struct stall));
    if (!row->spans.items || !row->notes.items || !row->stalls.items) {
        return false;
    }
    for (size_t i = 0; i < parts.count; i++) {
        row->notes.count += copy_remarks(drawing, items[i].notes.items, items[i].notes.count,
                                         row->notes.items + row->notes.count);
        copy_stalls(drawing, &items[i]);
        for (size_t k = 0; k < items[i].spans.count; k++) {
            const struct span *span = &items[i].spans.items[k];
            mark_lane(drawing, span->channel);
            if (span->depth > MAX_TIMELINE_SPANS) {
                /* No viewer takes it: not all the spans around it can be there. */
                row->flags |= TIMELINE_CUT;
            } else if (is_shown(drawing, span->channel, span->offset_ns, span->length_ns)) {
                row->spans.items[row->spans.count++] = *span;
            }
        }
    }
    return true;
}

/* The sort is stable, so one pass for each key, the least important first, sorts by all three. */
static struct ranked *order_spans(struct inquiry *inquiry, const struct span *spans, size_t count)
{
    struct ranked *ranks = inquiry_ranks(inquiry, count);
    for (size_t key = 0; ranks && key < 3; key++) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t item = key ? ranks[i].item : i;
            const uint64_t keys[] = {spans[item].depth, spans[item].offset_ns, spans[item].channel};
            ranks[i] = ranking_item(-as_real(keys[key]), NULL, item);
        }
        ranking_sort(ranks, ranks + count, count);
    }
    return ranks;
}

/* A short span joins the one before it at its depth while the two stay within the resolution. */
static bool join_short_span(struct span *before, const struct span *span, uint64_t resolution_ns)
{
    uint64_t end_ns = span->offset_ns + span->length_ns;
    if (!before || before->channel != span->channel || before->depth != span->depth ||
        before->length_ns >= resolution_ns || end_ns - before->offset_ns >= resolution_ns) {
        return false;
    }
    raise_to(&before->length_ns, end_ns - before->offset_ns);
    return true;
}

static bool write_spans(const struct drawing *drawing)
{
    struct inquiry *inquiry = drawing->inquiry;
    struct timeline_row *row = drawing->row;
    struct span *spans = row->spans.items;
    for (size_t i = 0; i < row->spans.count; i++) {
        spans[i].channel = *lane_of(drawing, spans[i].channel) - 1;
    }
    const struct ranked *order = order_spans(inquiry, spans, row->spans.count);
    struct span **last_at = inquiry_scratch(inquiry, MAX_NODE_DEPTH, sizeof(struct span *));
    struct span *out = inquiry_items(inquiry, row->spans.count, sizeof *out);
    if (!order || !last_at || !out) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < row->spans.count; i++) {
        struct span span = spans[order[i].item];
        struct span **last = &last_at[span.depth % MAX_NODE_DEPTH];
        if (!join_short_span(*last, &span, inquiry->query->resolution_ns)) {
            uint32_t zone = session_zone(drawing->choice->session, span.zone);
            span.zone = catalog_frame_zone(inquiry, drawing->choice->entry_of_zone[zone]);
            *last = &out[count];
            out[count++] = span;
        }
    }
    row->spans.items = out;
    row->spans.count = count;
    return true;
}

bool timeline_row_fill(struct inquiry *inquiry, const struct choice *choice,
                       const struct kept_frame *frame, struct timeline_row *row)
{
    const struct query *query = inquiry->query;
    uint64_t length_ns = query->window_length_ns;
    struct drawing drawing = {
        inquiry,
        choice,
        row,
        length_ns ? query->window_offset_ns : 0,
        length_ns ? query->window_offset_ns + lesser(length_ns, MAX_TIME_NS) : UINT64_MAX,
        inquiry_scratch(inquiry, choice->session->channels.count, sizeof(uint32_t))};
    if (!drawing.lane_of_channel || !copy_messages(&drawing, frame) ||
        !copy_spans_and_notes(&drawing, frame) || !number_lanes(&drawing)) {
        return false;
    }
    for (size_t i = 0; i < row->notes.count; i++) {
        row->notes.items[i].channel = *lane_of(&drawing, row->notes.items[i].channel) - 1;
    }
    for (size_t i = 0; i < row->messages.count; i++) {
        row->messages.items[i].channel = *lane_of(&drawing, row->messages.items[i].channel) - 1;
    }
    for (size_t i = 0; i < row->stalls.count; i++) {
        row->stalls.items[i].channel = *lane_of(&drawing, row->stalls.items[i].channel) - 1;
    }
    return write_spans(&drawing);
}
