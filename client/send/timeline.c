#include "client/send/timeline.h"

#include "client/base/order.h"
#include "client/send/lock_waits.h"

enum { SPANS_IN_A_PART = 512, FEW_IN_A_PART = 64, MAX_NOTES = 4096, LENGTH_CLASSES = 64 * 4 };

struct writer {
    struct sender *sender;
    const struct frame *frame;
    struct timeline part;
    unsigned shortest_class; /* of the spans that are sent, */
    size_t left_out;         /* but for this many of that class */
    size_t start_bytes;      /* of the backlog */
    size_t note_count, crossing_count, reading_count;
    uint64_t late_start; /* of the frame, on a late channel's clock */
    bool failed;
    struct span spans[SPANS_IN_A_PART];
    struct stall stalls[FEW_IN_A_PART];
    struct crossing crossings[FEW_IN_A_PART];
    struct counter_reading readings[FEW_IN_A_PART];
};

static void write_part(struct writer *writer, uint32_t more)
{
    struct timeline part = writer->part;
    part.flags |= more;
    writer->failed |=
        !wire_encode(&writer->sender->backlog.bytes, MESSAGE_TIMELINE, &timeline_schema, &part);
    writer->part.spans.count = writer->part.stalls.count = writer->part.notes.count = 0;
    writer->part.crossings.count = writer->part.readings.count = 0;
}

/* Four to each doubling. */
static unsigned length_class(uint64_t ticks)
{
    unsigned shift = 61 - (unsigned)__builtin_clzll(ticks | 4);
    return 4 * shift + (unsigned)(ticks >> shift);
}

/* Finds the shortest span with which all channels together stay within the limit. */
static void choose_spans(struct writer *writer, uint64_t mark_index, size_t limit)
{
    uint32_t by_class[LENGTH_CLASSES] = {0};
    const struct buffer *intakes = &writer->sender->intakes;
    for (size_t i = 0; i < COUNT(struct intake, *intakes); i++) {
        struct slice *slice = intake_slice(ITEMS(struct intake, *intakes) + i, mark_index);
        for (uint32_t j = 0; slice && j < slice->span_count; j++) {
            by_class[length_class(slice_spans(slice)[j].length)]++;
        }
        writer->part.flags |= slice && slice->spans_cut ? TIMELINE_CUT : 0U;
    }
    size_t count = 0;
    for (unsigned class = LENGTH_CLASSES; class -- > 0 && count <= limit;) {
        count += by_class[class];
        writer->shortest_class = class;
    }
    if (count > limit) {
        writer->left_out = count - limit;
        writer->part.flags |= TIMELINE_CUT;
    }
}

/* Spans come in the order of their ends, so leaving out the first never orphans one that is sent.
 */
static bool takes_span(struct writer *writer, uint64_t ticks)
{
    unsigned class = length_class(ticks);
    if (class == writer->shortest_class && writer->left_out > 0) {
        writer->left_out--;
        return false;
    }
    return class >= writer->shortest_class;
}

static uint64_t offset_ns(const struct writer *writer, uint64_t ticks)
{
    const struct sender *sender = writer->sender;
    if (writer->part.flags & TIMELINE_LATE) {
        return ticks > writer->late_start ? smaller(ticks - writer->late_start, MAX_TIME_NS - 1)
                                          : 0;
    }
    uint64_t ns = ticks > sender->cut_ticks ? sender_span_ns(sender, ticks - sender->cut_ticks) : 0;
    return ns < writer->frame->length_ns ? ns : writer->frame->length_ns;
}

static uint32_t channel_of(const struct catalog *catalog, const struct catalog_node *node)
{
    while (node->parent != 0) {
        node = catalog_node(catalog, node->parent);
    }
    return node->zone;
}

/* For the span that comes next in the part. */
static void add_crossing(struct writer *writer, const struct slice *slice,
                         const struct kept_span *span)
{
    bool began_before = span->start < slice->start;
    bool goes_on = span->start + span->length == slice->end && span->depth < slice->open_depth;
    if ((began_before || goes_on) && slice->kind == SLICE_FRAME &&
        writer->crossing_count++ < MAX_TIMELINE_CROSSINGS) {
        uint64_t before_ticks = began_before ? slice->start - span->start : 0;
        writer->crossings[writer->part.crossings.count++] = (struct crossing){
            writer->part.spans.count, sender_span_ns(writer->sender, before_ticks), goes_on};
    }
}

static void add_spans(struct writer *writer, const struct intake *intake, struct slice *slice)
{
    const struct catalog *catalog = &writer->sender->catalog;
    for (uint32_t i = 0; i < slice->span_count; i++) {
        const struct kept_span *span = slice_spans(slice) + i;
        if (!takes_span(writer, span->length) ||
            (intake_flags(intake, span->path) & PATH_IS_LEFT_OUT)) {
            continue;
        }
        if (writer->part.spans.count == SPANS_IN_A_PART ||
            writer->part.stalls.count == FEW_IN_A_PART ||
            writer->part.crossings.count == FEW_IN_A_PART) {
            write_part(writer, STREAM_MORE);
        }
        uint64_t start_ns = offset_ns(writer, span->start);
        uint64_t length_ns = offset_ns(writer, span->start + span->length) - start_ns;
        if (span->path != NO_PATH) {
            const struct catalog_node *node =
                catalog_node(catalog, intake_node(intake, span->path));
            add_crossing(writer, slice, span);
            writer->spans[writer->part.spans.count++] = (struct span){
                channel_of(catalog, node), node->zone, span->depth, start_ns, length_ns};
        } else if (measure_is_sparse(span->depth) && slice->root != NO_PATH) {
            writer->stalls[writer->part.stalls.count++] =
                (struct stall){catalog_node(catalog, intake_node(intake, slice->root))->zone,
                               span->depth, start_ns, length_ns};
        }
    }
}

static void add_notes(struct writer *writer, const struct intake *intake, struct slice *slice)
{
    for (const struct kept_text *text = slice_next_text(slice, NULL); text;
         text = slice_next_text(slice, text)) {
        if (text->use != TEXT_NOTE || text->root == NO_PATH) {
            continue;
        }
        if (writer->note_count++ >= MAX_NOTES) {
            writer->part.flags |= TIMELINE_CUT;
            return;
        }
        if (writer->part.notes.count == MAX_TEXTS_PER_MESSAGE) {
            write_part(writer, STREAM_MORE);
        }
        writer->part.notes.items[writer->part.notes.count++] =
            sender_remark(writer->sender, intake, text, writer->frame);
    }
}

static void add_readings(struct writer *writer, struct slice *slice)
{
    for (uint32_t i = 0; i < slice->counter_count && writer->reading_count++ < MAX_NOTES; i++) {
        const struct counter_tally *tally = slice_counters(slice) + i;
        uint32_t id = catalog_counter_id(&writer->sender->catalog, tally->name);
        if (writer->part.readings.count == FEW_IN_A_PART) {
            write_part(writer, STREAM_MORE);
        }
        if (id != 0) {
            writer->readings[writer->part.readings.count++] =
                (struct counter_reading){id, offset_ns(writer, tally->set_at), tally->last};
        }
    }
}

static void begin(struct writer *writer, uint32_t flags)
{
    writer->start_bytes = writer->sender->backlog.bytes.size;
    writer->part = (struct timeline){.flags = flags,
                                     .number = writer->frame->number,
                                     .spans = {writer->spans, 0},
                                     .notes = {writer->sender->remarks, 0},
                                     .stalls = {writer->stalls, 0},
                                     .crossings = {writer->crossings, 0},
                                     .readings = {writer->readings, 0}};
}

/* Returns its bytes. Without memory for all of it, none is sent. */
static size_t finish(struct writer *writer)
{
    struct buffer *bytes = &writer->sender->backlog.bytes;
    write_part(writer, 0);
    if (writer->failed) {
        bytes->size = writer->start_bytes;
    }
    return bytes->size - writer->start_bytes;
}

size_t timeline_write(struct sender *sender, const struct frame *frame, uint64_t mark_index,
                      size_t most_spans, bool captured)
{
    struct writer writer = {.sender = sender, .frame = frame};
    begin(&writer, captured ? TIMELINE_CAPTURED : 0);
    choose_spans(&writer, mark_index, most_spans);
    for (size_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        const struct intake *intake = ITEMS(struct intake, sender->intakes) + i;
        struct slice *slice = intake_slice(intake, mark_index);
        if (slice) {
            add_spans(&writer, intake, slice);
            add_notes(&writer, intake, slice);
            add_readings(&writer, slice);
        }
    }
    lock_waits_list_spans(sender, frame, &writer.part);
    return finish(&writer);
}

void timeline_write_late(struct sender *sender, const struct frame *frame,
                         const struct intake *intake, struct slice *slice, uint64_t start_ticks)
{
    struct clock_reading known = sender->calibration.last;
    uint64_t start_ns = known.ns + sender_span_ns(sender, start_ticks - known.ticks);
    struct writer writer = {
        .sender = sender, .frame = frame, .late_start = late_stamp(sender->marks, start_ns)};
    if (slice->span_count > 0) {
        begin(&writer, slice->spans_cut ? TIMELINE_LATE | TIMELINE_CUT : TIMELINE_LATE);
        add_spans(&writer, intake, slice);
        finish(&writer);
    }
}
