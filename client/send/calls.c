#include "client/send/calls.h"

#include "client/base/lock_table.h"
#include "client/os/time.h"

enum { MAX_WAITING_LENGTH_BYTES = 128 << 10 };

static void take_lengths(struct sender *sender, struct buffer *lengths)
{
    for (size_t i = 0; i < COUNT(struct length_count, *lengths); i++) {
        const struct length_count *count = ITEMS(struct length_count, *lengths) + i;
        float ns = length_key_ns(count->key);
        length_totals_add(&sender->lengths, name_at(count->key >> LENGTH_KEY_BITS)->definition.id,
                          ns < (float)MAX_TIME_NS ? (uint64_t)ns : MAX_TIME_NS, count->calls);
    }
    array_clear(lengths);
}

static void add_zone(const struct sender *sender, const struct intake *intake,
                     const struct inner_sum *sum, struct slow_call *call)
{
    uint32_t node = intake_node(intake, sum->path);
    uint32_t zone = catalog_node(&sender->catalog, node)->zone;
    if (!catalog_node(&sender->catalog, node)->parent) {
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
    uint64_t self_ns = sender_span_ns(sender, sum->self);
    uint64_t blocked_ns = smaller(sender_span_ns(sender, sum->blocked), self_ns);
    inner->calls += flags & PATH_IS_LEFT_OUT ? 0 : sum->calls;
    inner->self_ns += self_ns;
    inner->hier_ns += flags ? 0 : sender_span_ns(sender, sum->hier);
    inner->blocked_ns += blocked_ns;
    inner->preempted_ns += smaller(sender_span_ns(sender, sum->preempted), self_ns - blocked_ns);
    inner->faults += sum->faults;
    inner->lock_wait_ns += smaller(sender_span_ns(sender, sum->lock_wait), self_ns);
}

static void add_span(const struct sender *sender, const struct intake *intake,
                     const struct kept_span *span, struct slow_call *call)
{
    uint64_t start_ns = smaller(sender_span_ns(sender, span->start), call->length_ns);
    uint64_t length_ns =
        smaller(sender_span_ns(sender, span->start + span->length), call->length_ns) - start_ns;
    if (span->path == NO_PATH) {
        call->stalls.items[call->stalls.count++] =
            (struct stall){call->channel, span->depth, start_ns, length_ns};
    } else if (!(intake_flags(intake, span->path) & PATH_IS_LEFT_OUT)) {
        call->spans.items[call->spans.count++] = (struct span){
            call->channel, catalog_node(&sender->catalog, intake_node(intake, span->path))->zone,
            span->depth, start_ns, length_ns};
    }
}

/* Its note is the last of its own, or else the first of a zone inside it. */
static void add_notes(const struct sender *sender, struct captured_call *captured,
                      struct slow_call *call)
{
    const struct kept_text *note = captured_notes(captured);
    bool has_own = false;
    for (size_t i = call->notes.count; i-- > 0;) {
        call->notes.items[i] = (struct remark){
            call->channel, smaller(sender_span_ns(sender, note->at), call->length_ns), note->text,
            note->depth};
        call->note = has_own ? call->note : note->text;
        has_own |= note->root == captured->path;
        note = (const void *)((const char *)note + note->size);
    }
}

static void take_call(struct sender *sender, const struct intake *intake,
                      struct captured_call *captured)
{
    uint32_t node = intake_node(intake, captured->path);
    const struct catalog_node *root = catalog_node(&sender->catalog, node);
    while (root->parent) {
        root = catalog_node(&sender->catalog, root->parent);
    }
    bool has_lock_wait = atomic_load_explicit(&lock_waits_are_timed, memory_order_relaxed);
    struct slow_call call = {.flags = captured->flags,
                             .zone = captured->zone->definition.id,
                             .channel = root->zone,
                             .thread = captured->thread,
                             .measured = captured->measured |
                                         (has_lock_wait ? MEASURE_BIT(MEASURE_LOCK_WAIT) : 0),
                             .start_ns = sender_time_ns(sender, captured->start),
                             .length_ns = sender_span_ns(sender, captured->length),
                             .zones = {sender->call.zones, 0},
                             .spans = {sender->call.spans, 0},
                             .stalls = {sender->call.stalls, 0},
                             .notes = {sender->remarks, captured->note_count}};
    for (uint32_t i = 0; i < captured->sum_count; i++) {
        add_zone(sender, intake, captured_sums(captured) + i, &call);
    }
    for (uint32_t i = 0; i < captured->span_count; i++) {
        add_span(sender, intake, captured_spans(captured) + i, &call);
    }
    add_notes(sender, captured, &call);
    slow_calls_offer(&sender->slow, captured->zone, &call);
}

void calls_take(struct sender *sender, struct intake *intake)
{
    /* Binning one frame's lengths would miss the cache for each, so those of many go together. */
    struct buffer *fresh = &intake->call_lengths, *waiting = &sender->waiting_lengths;
    if (waiting->size + fresh->size > MAX_WAITING_LENGTH_BYTES ||
        !buffer_append(waiting, fresh->data, fresh->size)) {
        take_lengths(sender, waiting);
        take_lengths(sender, fresh);
    }
    for (size_t at = 0; at < intake->captured_calls.size;) {
        struct captured_call *captured = (void *)(intake->captured_calls.data + at);
        take_call(sender, intake, captured);
        at += captured->size;
    }
    array_clear(fresh);
    array_clear(&intake->captured_calls);
}

void calls_send(struct sender *sender, bool at_once)
{
    struct backlog *backlog = &sender->backlog;
    atomic_store_explicit(
        &sender->marks->new_slow_zone_ticks,
        (uint64_t)((double)sender->slow.new_zone_ns / sender->calibration.ns_per_tick),
        memory_order_relaxed);
    bool is_due = at_once || sender->collected_ns >= sender->calls_sent_ns + NS_PER_S;
    if (is_due) {
        take_lengths(sender, &sender->waiting_lengths);
    }
    /* A crash may follow a call that was slower than any before. */
    if (!(is_due || sender->slow.has_record) || !backlog_begin(backlog)) {
        return;
    }
    size_t size = backlog->bytes.size;
    if (is_due && length_totals_write_stretch(&sender->lengths, sender->cut_ns, &backlog->bytes)) {
        sender->calls_sent_ns = sender->collected_ns;
    }
    slow_calls_write_news(&sender->slow, !is_due, &backlog->bytes);
    backlog_commit(backlog, NO_FRAME, backlog->bytes.size > size);
}
