#include "client/send/calls.h"

#include "client/os/time.h"

#include <string.h>

static void take_lengths(struct session *session, const struct buffer *lengths)
{
    for (size_t i = 0; i < COUNT(struct length_count, *lengths); i++) {
        const struct length_count *count = ITEMS(struct length_count, *lengths) + i;
        uint32_t bits = (uint32_t)(count->key >> LENGTH_KEY_SHIFT) << LENGTH_DROPPED_BITS;
        float ns;
        memcpy(&ns, &bits, sizeof ns);
        const struct name *zone = name_at(count->key & ((UINT64_C(1) << LENGTH_KEY_SHIFT) - 1));
        length_totals_add(&session->lengths, zone->definition.id,
                          ns < (float)MAX_TIME_NS ? (uint64_t)ns : MAX_TIME_NS, count->calls);
    }
}

static void add_zone(const struct session *session, const struct intake *intake,
                     const struct inner_sum *sum, struct slow_call *call)
{
    uint32_t node = intake_node(intake, sum->path);
    uint32_t zone = catalog_node(&session->catalog, node)->zone;
    if (!catalog_node(&session->catalog, node)->parent) {
        return;
    }
    struct inner_zone *inner = call->zones.items;
    while (inner < call->zones.items + call->zones.count && inner->zone != zone) {
        inner++;
    }
    if (inner == call->zones.items + call->zones.count) {
        call->zones.items[call->zones.count++] = (struct inner_zone){.zone = zone};
    }
    uint32_t flags = intake_flags(intake, sum->path);
    uint64_t self_ns = session_span_ns(session, sum->self);
    uint64_t blocked_ns = smaller(session_span_ns(session, sum->blocked), self_ns);
    inner->calls += flags & PATH_IS_LEFT_OUT ? 0 : sum->calls;
    inner->self_ns += self_ns;
    inner->hier_ns += flags ? 0 : session_span_ns(session, sum->hier);
    inner->blocked_ns += blocked_ns;
    inner->preempted_ns += smaller(session_span_ns(session, sum->preempted), self_ns - blocked_ns);
    inner->faults += sum->faults;
}

static void add_span(const struct session *session, const struct intake *intake,
                     const struct kept_span *span, struct slow_call *call)
{
    uint64_t start_ns = smaller(session_span_ns(session, span->start), call->length_ns);
    uint64_t length_ns =
        smaller(session_span_ns(session, span->start + span->length), call->length_ns) - start_ns;
    if (span->path == NO_PATH) {
        call->stalls.items[call->stalls.count++] =
            (struct stall){call->channel, span->depth, start_ns, length_ns};
    } else if (!(intake_flags(intake, span->path) & PATH_IS_LEFT_OUT)) {
        call->spans.items[call->spans.count++] = (struct span){
            call->channel, catalog_node(&session->catalog, intake_node(intake, span->path))->zone,
            span->depth, start_ns, length_ns};
    }
}

/* Its note is the last of its own, or else the first of a zone inside it. */
static void add_notes(const struct session *session, struct captured_call *captured,
                      struct slow_call *call)
{
    const struct kept_text *note = captured_notes(captured);
    bool has_own = false;
    for (size_t i = call->notes.count; i-- > 0;) {
        call->notes.items[i] = (struct remark){
            call->channel, smaller(session_span_ns(session, note->at), call->length_ns), note->text,
            note->depth};
        call->note = has_own ? call->note : note->text;
        has_own |= note->root == captured->path;
        note = (const void *)((const char *)note + note->size);
    }
}

static void take_call(struct session *session, const struct intake *intake,
                      struct captured_call *captured)
{
    uint32_t node = intake_node(intake, captured->path);
    const struct catalog_node *root = catalog_node(&session->catalog, node);
    while (root->parent) {
        root = catalog_node(&session->catalog, root->parent);
    }
    struct slow_call call = {.flags = captured->flags,
                             .zone = captured->zone->definition.id,
                             .channel = root->zone,
                             .thread = captured->thread,
                             .measured = captured->measured,
                             .start_ns = session_time_ns(session, captured->start),
                             .length_ns = session_span_ns(session, captured->length),
                             .zones = {session->call.zones, 0},
                             .spans = {session->call.spans, 0},
                             .stalls = {session->call.stalls, 0},
                             .notes = {session->remarks, captured->note_count}};
    for (uint32_t i = 0; i < captured->sum_count; i++) {
        add_zone(session, intake, captured_sums(captured) + i, &call);
    }
    for (uint32_t i = 0; i < captured->span_count; i++) {
        add_span(session, intake, captured_spans(captured) + i, &call);
    }
    add_notes(session, captured, &call);
    slow_calls_offer(&session->slow, captured->zone, &call);
}

void calls_take(struct session *session, struct intake *intake)
{
    take_lengths(session, &intake->call_lengths);
    for (size_t at = 0; at < intake->captured_calls.size;) {
        struct captured_call *captured = (void *)(intake->captured_calls.data + at);
        take_call(session, intake, captured);
        at += captured->size;
    }
    array_clear(&intake->call_lengths);
    array_clear(&intake->captured_calls);
}

void calls_send(struct session *session, bool at_once)
{
    struct backlog *backlog = &session->backlog;
    atomic_store_explicit(
        &session->marks->new_slow_zone_ticks,
        (uint64_t)((double)session->slow.new_zone_ns / session->calibration.ns_per_tick),
        memory_order_relaxed);
    bool is_due = at_once || session->collected_ns >= session->calls_sent_ns + NS_PER_S;
    /* A crash may follow a call that was slower than any before. */
    if (!(is_due || session->slow.has_record) || !backlog_begin(backlog)) {
        return;
    }
    size_t size = backlog->bytes.size;
    if (is_due &&
        length_totals_write_stretch(&session->lengths, session->cut_ns, &backlog->bytes)) {
        session->calls_sent_ns = session->collected_ns;
    }
    slow_calls_write_news(&session->slow, &backlog->bytes);
    backlog_commit(backlog, NO_FRAME, backlog->bytes.size > size);
}
