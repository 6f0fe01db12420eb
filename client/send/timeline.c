#include "client/send/timeline.h"

enum { SPANS_IN_A_PART = 512, STALLS_IN_A_PART = 128, MAX_NOTES = 4096 };

struct writer {
    struct session *session;
    const struct frame *frame;
    struct timeline part;
    uint64_t shortest_ticks;
    size_t note_count;
    bool failed;
    struct span spans[SPANS_IN_A_PART];
    struct stall stalls[STALLS_IN_A_PART];
};

static void write_part(struct writer *writer, uint32_t more)
{
    struct timeline part = writer->part;
    part.flags |= more;
    writer->failed |=
        !wire_encode(&writer->session->backlog.bytes, MESSAGE_TIMELINE, &timeline_schema, &part);
    writer->part.spans.count = writer->part.stalls.count = writer->part.notes.count = 0;
}

/* Finds the shortest span with which all channels together stay within the limit. */
static void choose_spans(struct writer *writer, uint64_t mark_index)
{
    size_t by_bits[65] = {0};
    const struct buffer *intakes = &writer->session->intakes;
    for (size_t i = 0; i < COUNT(struct intake, *intakes); i++) {
        struct slice *slice = intake_slice(ITEMS(struct intake, *intakes) + i, mark_index);
        for (uint32_t j = 0; slice && j < slice->span_count; j++) {
            by_bits[64 - __builtin_clzll(slice_spans(slice)[j].length | 1)]++;
        }
        writer->part.flags |= slice && slice->spans_cut ? TIMELINE_CUT : 0U;
    }
    size_t count = 0;
    for (unsigned bits = 63; bits > 0 && writer->shortest_ticks == 0; bits--) {
        count += by_bits[bits];
        if (count > MAX_TIMELINE_SPANS) {
            writer->shortest_ticks = UINT64_C(1) << bits;
            writer->part.flags |= TIMELINE_CUT;
        }
    }
}

static uint64_t offset_ns(const struct writer *writer, uint64_t ticks)
{
    const struct session *session = writer->session;
    uint64_t ns =
        ticks > session->cut_ticks ? session_span_ns(session, ticks - session->cut_ticks) : 0;
    return ns < writer->frame->length_ns ? ns : writer->frame->length_ns;
}

static uint32_t channel_of(const struct catalog *catalog, const struct catalog_node *node)
{
    while (node->parent != 0) {
        node = catalog_node(catalog, node->parent);
    }
    return node->zone;
}

static void add_spans(struct writer *writer, const struct intake *intake, struct slice *slice)
{
    const struct catalog *catalog = &writer->session->catalog;
    for (uint32_t i = 0; i < slice->span_count; i++) {
        const struct kept_span *span = slice_spans(slice) + i;
        if (span->length < writer->shortest_ticks ||
            (intake_flags(intake, span->path) & PATH_IS_LEFT_OUT)) {
            continue;
        }
        if (writer->part.spans.count == SPANS_IN_A_PART ||
            writer->part.stalls.count == STALLS_IN_A_PART) {
            write_part(writer, STREAM_MORE);
        }
        uint64_t start_ns = offset_ns(writer, span->start);
        uint64_t length_ns = offset_ns(writer, span->start + span->length) - start_ns;
        if (span->path != NO_PATH) {
            const struct catalog_node *node =
                catalog_node(catalog, intake_node(intake, span->path));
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
            session_remark(writer->session, intake, text, writer->frame);
    }
}

size_t timeline_write(struct session *session, const struct frame *frame, uint64_t mark_index,
                      bool captured)
{
    struct writer writer = {.session = session, .frame = frame};
    writer.part = (struct timeline){.flags = captured ? TIMELINE_CAPTURED : 0,
                                    .number = frame->number,
                                    .spans = {writer.spans, 0},
                                    .notes = {session->remarks, 0},
                                    .stalls = {writer.stalls, 0}};
    size_t start = session->backlog.bytes.size;
    choose_spans(&writer, mark_index);
    for (size_t i = 0; i < COUNT(struct intake, session->intakes); i++) {
        const struct intake *intake = ITEMS(struct intake, session->intakes) + i;
        struct slice *slice = intake_slice(intake, mark_index);
        if (slice) {
            add_spans(&writer, intake, slice);
            add_notes(&writer, intake, slice);
        }
    }
    write_part(&writer, 0);
    if (writer.failed) {
        session->backlog.bytes.size = start;
    }
    return session->backlog.bytes.size - start;
}
