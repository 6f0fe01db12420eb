/*
 * A frame's timeline, joined with those of its neighbours where that is asked for, and cut down to
 * the chosen channels, the window and the resolution.
 */
#include "server/model/query/frames.h"
#include "server/model/query/locks.h"
#include "server/model/query/steps.h"

#include <stdlib.h>

/* Until the end, a `channel` in here is the stream's id, and not yet a lane. */
struct drawing {
    struct inquiry *inquiry;
    const struct choice *choice;
    struct timeline_row *row;
    uint64_t from_ns, until_ns;
    uint32_t *lane_of_channel; /* from 1; 0 for a channel with nothing to show */

    uint64_t frame_offset_ns; /* of the frame that is being added */
    VECTOR(struct span) spans;
    VECTOR(struct crossing) crossings;
    VECTOR(struct stall) stalls;
    uint32_t earlier_crossings, earlier_stalls; /* those of the frames before it */
    VECTOR(struct reading_row) readings;
    VECTOR(struct lock_wait_row) lock_waits;
    struct remarks {
        struct remark *items;
        uint32_t count, capacity;
    } notes, messages;
};

static uint32_t *lane_of(const struct drawing *drawing, uint64_t channel)
{
    return &drawing->lane_of_channel[session_channel(drawing->choice->session, channel)];
}

/* Lanes come from the whole frame, so that they stay in place while the window moves. */
static bool claim_lane(const struct drawing *drawing, uint64_t channel)
{
    *lane_of(drawing, channel) =
        drawing->choice->channels[session_channel(drawing->choice->session, channel)];
    return *lane_of(drawing, channel);
}

static int compare_lanes(const void *one, const void *other, void *session)
{
    return channels_compare(session, *(const uint32_t *)one, *(const uint32_t *)other);
}

static bool number_lanes(const struct drawing *drawing)
{
    struct session *session = drawing->choice->session;
    uint32_t *order = inquiry_scratch(drawing->inquiry, session->channels.count, sizeof *order);
    if (!order) {
        return false;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < session->channels.count; i++) {
        order[count] = i;
        count += drawing->lane_of_channel[i] != 0;
    }
    if (drawing->inquiry->query->parts & PART_SORTED_LANES) {
        qsort_r(order, count, sizeof *order, compare_lanes, session);
    }
    VECTOR(struct lane) lanes = {0};
    for (size_t i = 0; i < count; i++) {
        const struct channel_definition *channel = &session->channels.items[order[i]].definition;
        if (!VECTOR_MAKE_ROOM(&drawing->inquiry->out, lanes)) {
            return false;
        }
        lanes.items[lanes.count++] =
            (struct lane){inquiry_text(drawing->inquiry, channel->name), channel->thread};
        drawing->lane_of_channel[order[i]] = lanes.count;
    }
    drawing->row->lanes.items = lanes.items;
    drawing->row->lanes.count = lanes.count;
    return true;
}

/* From the start of the frame that is being added to the start of the row. */
static uint64_t in_row(const struct drawing *drawing, uint64_t offset_ns)
{
    return lesser(drawing->frame_offset_ns + offset_ns, MAX_TIME_NS - 1);
}

static bool in_window(const struct drawing *drawing, uint64_t offset_ns, uint64_t length_ns)
{
    return offset_ns <= drawing->until_ns && offset_ns + length_ns >= drawing->from_ns;
}

static bool add_remarks(struct drawing *drawing, const struct remark *remarks, size_t count,
                        struct remarks *out)
{
    for (size_t i = 0; i < count; i++) {
        if (!claim_lane(drawing, remarks[i].channel)) {
            continue;
        }
        if (!VECTOR_MAKE_ROOM(&drawing->inquiry->out, *out)) {
            return false;
        }
        out->items[out->count++] =
            (struct remark){remarks[i].channel, in_row(drawing, remarks[i].offset_ns),
                            inquiry_text(drawing->inquiry, remarks[i].text), remarks[i].depth};
    }
    return true;
}

static bool add_messages(struct drawing *drawing, const struct kept_frame *frame)
{
    struct message_parts parts = {0};
    bool added = !(frame->marks & MARK_MESSAGE) ||
                 frames_decode(drawing->inquiry->model, frame->messages, &frame_schema, &parts);
    for (size_t i = 0; added && i < parts.count; i++) {
        const struct frame *part = (const struct frame *)parts.items + i;
        added =
            add_remarks(drawing, part->messages.items, part->messages.count, &drawing->messages);
    }
    return added;
}

/* A frame mark cuts a stall in two. */
static bool continue_stall(struct drawing *drawing, const struct stall *stall)
{
    bool is_at_mark = stall->offset_ns == drawing->frame_offset_ns;
    for (uint32_t i = drawing->earlier_stalls; is_at_mark && i-- > 0;) {
        struct stall *start = &drawing->stalls.items[i];
        if (start->channel == stall->channel && start->measure == stall->measure &&
            start->offset_ns + start->length_ns == stall->offset_ns) {
            start->length_ns = lesser(start->length_ns + stall->length_ns, MAX_TIME_NS);
            return true;
        }
    }
    return false;
}

static bool add_stalls(struct drawing *drawing, const struct timeline *part)
{
    for (size_t i = 0; i < part->stalls.count; i++) {
        struct stall stall = part->stalls.items[i];
        stall.offset_ns = in_row(drawing, stall.offset_ns);
        if (!claim_lane(drawing, stall.channel) ||
            (stall.measure != MEASURE_BLOCKED && stall.measure != MEASURE_PREEMPTED) ||
            continue_stall(drawing, &stall) ||
            !in_window(drawing, stall.offset_ns, stall.length_ns)) {
            continue;
        }
        if (!VECTOR_MAKE_ROOM(&drawing->inquiry->out, drawing->stalls)) {
            return false;
        }
        drawing->stalls.items[drawing->stalls.count++] = stall;
    }
    return true;
}

static bool add_lock_waits(struct drawing *drawing, const struct timeline *part)
{
    for (size_t i = 0; i < part->locks.count; i++) {
        struct lock_wait wait = part->locks.items[i];
        wait.offset_ns = in_row(drawing, wait.offset_ns);
        bool has_waiter = wait.waiter.channel && claim_lane(drawing, wait.waiter.channel);
        bool has_holder = wait.holder.channel && claim_lane(drawing, wait.holder.channel);
        if (!(has_waiter || has_holder) || !in_window(drawing, wait.offset_ns, wait.wait_ns)) {
            continue;
        }
        if (!VECTOR_MAKE_ROOM(&drawing->inquiry->out, drawing->lock_waits)) {
            return false;
        }
        struct lock_wait_row *row = &drawing->lock_waits.items[drawing->lock_waits.count++];
        *row = locks_wait_row(drawing->inquiry, drawing->choice, &wait);
        row->waiter_lane = wait.waiter.channel;
        row->holder_lane = wait.holder.channel;
    }
    return true;
}

static bool add_readings(struct drawing *drawing, const struct timeline *part)
{
    const struct session *session = drawing->choice->session;
    for (size_t i = 0; i < part->readings.count; i++) {
        const struct counter_reading *reading = &part->readings.items[i];
        if (reading->counter > session->counters.count) {
            continue; /* it found no memory */
        }
        if (!VECTOR_MAKE_ROOM(&drawing->inquiry->out, drawing->readings)) {
            return false;
        }
        drawing->readings.items[drawing->readings.count++] = (struct reading_row){
            inquiry_text(drawing->inquiry, session->counters.items[reading->counter - 1].name),
            in_row(drawing, reading->offset_ns), reading->value,
            session->counters.items[reading->counter - 1].unit};
    }
    return true;
}

/* Lengthens the span of the same call in the frame before, where there is one. */
static bool continue_span(struct drawing *drawing, const struct span *span,
                          struct crossing crossing)
{
    for (uint32_t i = drawing->earlier_crossings; crossing.before_ns > 0 && i-- > 0;) {
        struct crossing *earlier = &drawing->crossings.items[i];
        struct span *start = &drawing->spans.items[earlier->span];
        if (earlier->goes_on && start->channel == span->channel && start->depth == span->depth &&
            start->zone == span->zone &&
            start->offset_ns + start->length_ns + crossing.before_ns >= span->offset_ns) {
            start->length_ns =
                lesser(excess(span->offset_ns + span->length_ns, start->offset_ns), MAX_TIME_NS);
            earlier->goes_on = crossing.goes_on;
            return true;
        }
    }
    return false;
}

/* `spans` has room for them. */
static bool add_spans(struct drawing *drawing, const struct timeline *part)
{
    size_t next_crossing = 0;
    for (size_t i = 0; i < part->spans.count; i++) {
        struct span span = part->spans.items[i];
        struct crossing crossing = {0};
        if (next_crossing < part->crossings.count &&
            part->crossings.items[next_crossing].span == i) {
            crossing = part->crossings.items[next_crossing++];
        }
        bool crosses = crossing.before_ns > 0 || crossing.goes_on;
        span.offset_ns = in_row(drawing, span.offset_ns);
        /* No viewer takes one this deep: not all the spans around it can be there. */
        drawing->row->flags |= span.depth > MAX_TIMELINE_SPANS ? TIMELINE_CUT : 0U;
        if (!claim_lane(drawing, span.channel) || span.depth > MAX_TIMELINE_SPANS) {
            continue;
        }
        if (part->flags & TIMELINE_LATE) {
            raise_to(&drawing->row->length_ns,
                     lesser(span.offset_ns + span.length_ns, MAX_TIME_NS));
        }
        if (crosses ? continue_span(drawing, &span, crossing)
                    : !in_window(drawing, span.offset_ns, span.length_ns)) {
            continue;
        }
        if (crosses) {
            if (!VECTOR_MAKE_ROOM(&drawing->inquiry->scratch, drawing->crossings)) {
                return false;
            }
            crossing.span = drawing->spans.count;
            drawing->crossings.items[drawing->crossings.count++] = crossing;
        }
        drawing->spans.items[drawing->spans.count++] = span;
    }
    return true;
}

/* Exactly as much for one frame, as the largest timeline must fit the least memory. */
static bool make_room_for_spans(struct drawing *drawing, size_t count)
{
    size_t had = drawing->spans.count;
    if (drawing->spans.items && had + count <= drawing->spans.capacity) {
        return true;
    }
    struct span *spans = inquiry_scratch(drawing->inquiry, 2 * had + count, sizeof *spans);
    if (spans && had > 0) {
        memcpy(spans, drawing->spans.items, had * sizeof *spans);
    }
    drawing->spans.items = spans;
    drawing->spans.capacity = (uint32_t)(2 * had + count);
    return spans != NULL;
}

static bool add_parts(struct drawing *drawing, const struct timeline *items, size_t count)
{
    size_t span_count = 0;
    for (size_t i = 0; i < count; i++) {
        span_count += items[i].spans.count;
        drawing->row->flags |= items[i].flags & (TIMELINE_CUT | TIMELINE_CAPTURED);
    }
    drawing->earlier_crossings = drawing->crossings.count;
    drawing->earlier_stalls = drawing->stalls.count;
    bool added = make_room_for_spans(drawing, span_count);
    for (const struct timeline *part = items; added && part < items + count; part++) {
        added = add_spans(drawing, part) && add_stalls(drawing, part) &&
                add_lock_waits(drawing, part) && add_readings(drawing, part) &&
                add_remarks(drawing, part->notes.items, part->notes.count, &drawing->notes);
    }
    return added;
}

static bool add_frame(struct drawing *drawing, const struct kept_frame *frame)
{
    struct message_parts parts;
    return add_messages(drawing, frame) &&
           frames_decode(drawing->inquiry->model, frame->timeline, &timeline_schema, &parts) &&
           add_parts(drawing, parts.items, parts.count);
}

/* Good until the next call, as frames may be read from a recording again. */
static const struct kept_frame *frame_with_timeline(const struct choice *choice, uint64_t number)
{
    const struct kept_frame *frame = frames_from(choice->axis, number);
    return frame && frame->number == number && frame->timeline.size ? frame : NULL;
}

static bool add_frames(struct drawing *drawing, const struct kept_frame *frame)
{
    struct timeline_row *row = drawing->row;
    const struct query *query = drawing->inquiry->query;
    uint64_t reach = query->scope == SCOPE_FRAME ? lesser(query->neighbours, MAX_NEIGHBOURS) : 0;
    uint64_t asked = frame->number;
    uint64_t number = asked;
    while (number > excess(asked, reach) && frame_with_timeline(drawing->choice, number - 1)) {
        number--;
    }
    row->first_frame = number;
    row->frame_ends_ns.items = inquiry_items(drawing->inquiry, 2 * reach + 1, sizeof(uint64_t));
    if (!row->frame_ends_ns.items) {
        return false;
    }
    for (; number <= asked + reach; number++) {
        frame = reach ? frame_with_timeline(drawing->choice, number) : frame;
        if (!frame) {
            break;
        }
        if (number == asked) {
            row->frame_offset_ns = drawing->frame_offset_ns;
        }
        if (!add_frame(drawing, frame)) {
            return false;
        }
        drawing->frame_offset_ns = in_row(drawing, frame->length_ns);
        row->frame_ends_ns.items[row->frame_ends_ns.count++] = drawing->frame_offset_ns;
    }
    raise_to(&row->length_ns, drawing->frame_offset_ns);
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
    struct span *spans = drawing->spans.items;
    size_t count = drawing->spans.count;
    for (size_t i = 0; i < count; i++) {
        spans[i].channel = *lane_of(drawing, spans[i].channel) - 1;
    }
    const struct ranked *order = order_spans(inquiry, spans, count);
    struct span **last_at = inquiry_scratch(inquiry, MAX_NODE_DEPTH, sizeof(struct span *));
    row->spans.items = inquiry_items(inquiry, count, sizeof *spans);
    row->crossings.items =
        inquiry_items(inquiry, drawing->crossings.count, sizeof(struct crossing));
    if (!order || !last_at || !row->spans.items || !row->crossings.items) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct span span = spans[order[i].item];
        struct span **last = &last_at[span.depth % MAX_NODE_DEPTH];
        const struct crossing *crossing =
            crossing_of_span(drawing->crossings.items, drawing->crossings.count, order[i].item);
        if (crossing ? !in_window(drawing, span.offset_ns, span.length_ns)
                     : join_short_span(*last, &span, inquiry->query->resolution_ns)) {
            continue;
        }
        if (crossing && (crossing->before_ns > 0 || crossing->goes_on)) {
            row->crossings.items[row->crossings.count++] =
                (struct crossing){row->spans.count, crossing->before_ns, crossing->goes_on};
        }
        uint32_t zone = session_zone(drawing->choice->session, span.zone);
        span.zone = catalog_frame_zone(inquiry, drawing->choice->entry_of_zone[zone]);
        *last = crossing ? NULL : &row->spans.items[row->spans.count];
        row->spans.items[row->spans.count++] = span;
    }
    return true;
}

static bool write_readings(const struct drawing *drawing)
{
    struct timeline_row *row = drawing->row;
    const struct reading_row *readings = drawing->readings.items;
    uint32_t count = drawing->readings.count;
    struct ranked *ranks = inquiry_ranks(drawing->inquiry, count);
    row->readings.items = inquiry_items(drawing->inquiry, count, sizeof *readings);
    if (!ranks || !row->readings.items) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        ranks[i] = ranking_item(-as_real(readings[i].offset_ns), NULL, i);
    }
    ranking_sort(ranks, ranks + count, count);
    for (uint32_t i = 0; i < count; i++) {
        ranks[i] = ranking_item(0, readings[ranks[i].item].name, ranks[i].item);
    }
    ranking_sort(ranks, ranks + count, count);
    for (uint32_t i = 0; i < count; i++) {
        row->readings.items[row->readings.count++] = readings[ranks[i].item];
    }
    return true;
}

static void move_remarks_to_lanes(const struct drawing *drawing, struct remarks remarks)
{
    for (size_t i = 0; i < remarks.count; i++) {
        remarks.items[i].channel = *lane_of(drawing, remarks.items[i].channel) - 1;
    }
}

static void write_remarks_and_stalls(const struct drawing *drawing)
{
    struct timeline_row *row = drawing->row;
    move_remarks_to_lanes(drawing, drawing->notes);
    row->notes.items = drawing->notes.items;
    row->notes.count = drawing->notes.count;
    move_remarks_to_lanes(drawing, drawing->messages);
    row->messages.items = drawing->messages.items;
    row->messages.count = drawing->messages.count;
    row->lock_waits.items = drawing->lock_waits.items;
    row->lock_waits.count = drawing->lock_waits.count;
    for (size_t i = 0; i < row->lock_waits.count; i++) {
        struct lock_wait_row *wait = &row->lock_waits.items[i];
        wait->waiter_lane = wait->waiter_lane ? *lane_of(drawing, wait->waiter_lane) : 0;
        wait->holder_lane = wait->holder_lane ? *lane_of(drawing, wait->holder_lane) : 0;
    }
    row->stalls.items = drawing->stalls.items;
    row->stalls.count = drawing->stalls.count;
    for (size_t i = 0; i < row->stalls.count; i++) {
        row->stalls.items[i].channel = *lane_of(drawing, row->stalls.items[i].channel) - 1;
    }
}

static struct drawing begin_drawing(struct inquiry *inquiry, const struct choice *choice,
                                    struct timeline_row *row)
{
    const struct query *query = inquiry->query;
    uint64_t length_ns = query->window_length_ns;
    return (struct drawing){
        .inquiry = inquiry,
        .choice = choice,
        .row = row,
        .from_ns = length_ns ? query->window_offset_ns : 0,
        .until_ns =
            length_ns ? query->window_offset_ns + lesser(length_ns, MAX_TIME_NS) : UINT64_MAX,
        .lane_of_channel =
            inquiry_scratch(inquiry, choice->session->channels.count, sizeof(uint32_t)),
    };
}

static bool finish_drawing(const struct drawing *drawing)
{
    if (!number_lanes(drawing)) {
        return false;
    }
    write_remarks_and_stalls(drawing);
    return write_readings(drawing) && write_spans(drawing);
}

bool timeline_row_fill(struct inquiry *inquiry, const struct choice *choice,
                       const struct kept_frame *frame, struct timeline_row *row)
{
    struct drawing drawing = begin_drawing(inquiry, choice, row);
    return drawing.lane_of_channel && add_frames(&drawing, frame) && finish_drawing(&drawing);
}

bool timeline_row_fill_from(struct inquiry *inquiry, const struct choice *choice,
                            const struct timeline *timeline, struct timeline_row *row)
{
    struct drawing drawing = begin_drawing(inquiry, choice, row);
    return drawing.lane_of_channel && add_parts(&drawing, timeline, 1) && finish_drawing(&drawing);
}
