#include "server/model/store/period_sum.h"

#include <math.h>

static void *take_zeroed(struct period_sum *sum, size_t count, size_t item_size)
{
    void *items = sum->failed ? NULL : pool_take_zeroed(sum->pool, (count + 1) * item_size);
    sum->failed = !items;
    return items;
}

static bool open_nodes(struct period_sum *sum)
{
    if (!sum->nodes) {
        sum->nodes = take_zeroed(sum, sum->session->nodes.count, sizeof *sum->nodes);
        sum->counters = take_zeroed(sum, sum->session->counters.count, sizeof *sum->counters);
    }
    return !sum->failed;
}

void period_extent_add(struct period_extent *into, const struct period_extent *added)
{
    if (!into->count || !added->count) {
        *into = added->count ? *added : *into;
        return;
    }
    into->start_ns = lesser(into->start_ns, added->start_ns);
    into->first_ns = lesser(into->first_ns, added->first_ns);
    into->first = lesser(into->first, added->first);
    raise_to(&into->end_ns, added->end_ns);
    raise_to(&into->last_ns, added->last_ns);
    raise_to(&into->end, added->end);
    into->count += added->count;
    into->hitches += added->hitches;
    add_capped(&into->length_ns, added->length_ns);
}

static void add_counter(struct period_sum *sum, struct counter_sample sample)
{
    if (sample.counter - 1 < sum->session->counters.count) {
        struct counter_sample *old = &sum->counters[sample.counter - 1];
        sample.min = old->counter ? fmin(old->min, sample.min) : sample.min;
        sample.max = old->counter ? fmax(old->max, sample.max) : sample.max;
        *old = sample;
    }
}

static void add_frame_messages(struct period_sum *sum, struct bytes messages, bool with_counters,
                               struct arena *decoding)
{
    struct bytes message;
    while (!sum->failed &&
           wire_take_message(&messages, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY) {
        struct frame part;
        arena_reset(decoding);
        if (!wire_decode(message, &frame_schema, &part, decoding, NULL)) {
            sum->failed = true;
            return;
        }
        node_totals_add_measures(sum->session, &part.measures, sum->nodes);
        for (size_t i = 0; with_counters && i < part.measures.counters.count; i++) {
            add_counter(sum, part.measures.counters.items[i]);
        }
    }
}

void period_sum_add_frame(struct period_sum *sum, const struct kept_frame *frame, uint64_t end,
                          struct arena *decoding)
{
    if (!open_nodes(sum)) {
        return;
    }
    const struct subtotal *subtotal = frame->subtotal;
    if (subtotal && subtotal->end <= end) {
        for (uint32_t i = 0; i < subtotal->node_count; i++) {
            node_totals_add(&sum->nodes[i], &subtotal->nodes[i]);
        }
        sum->subtotal_end = subtotal->end;
    }
    if (frame->number >= sum->subtotal_end) {
        add_frame_messages(sum, frame->messages, false, decoding);
    }
    for (uint32_t i = 0; i < frame->counter_count; i++) {
        add_counter(sum, frame->counters[i]);
    }
    period_extent_add(&sum->extent,
                      &(struct period_extent){frame->start_ns, frame->start_ns + frame->length_ns,
                                              frame->start_ns, frame->start_ns, frame->number,
                                              frame->number + 1, 1, frame->length_ns,
                                              frame->marks & MARK_HITCH ? 1 : 0});
    sum->failed |= !(frame->marks & MARK_STARTUP) &&
                   !histogram_add(&sum->frame_ns, sum->pool, frame->length_ns);
}

static void add_zone_lengths(struct period_sum *sum, const struct zone_lengths *lengths)
{
    uint32_t position = session_zone(sum->session, lengths->zone);
    struct histogram *histogram = &sum->call_ns[position];
    uint64_t bin = 0;
    for (size_t i = 0; position != OVERFLOW_ZONE && i < lengths->bins.count; i++) {
        const struct call_bin *added = &lengths->bins.items[i];
        bin += (uint64_t)added->bin_step;
        sum->failed |= !histogram_add_to_bin(histogram, sum->pool, (uint32_t)bin, added->calls);
        add_capped(&histogram->count, added->calls);
    }
}

static void add_call_messages(struct period_sum *sum, struct bytes messages, struct arena *decoding)
{
    if (!sum->call_ns) {
        sum->call_ns = take_zeroed(sum, sum->session->zones.count, sizeof *sum->call_ns);
    }
    struct bytes message;
    while (sum->call_ns && !sum->failed &&
           wire_take_message(&messages, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY) {
        struct call_lengths lengths;
        arena_reset(decoding);
        sum->failed = !wire_decode(message, &call_lengths_schema, &lengths, decoding, NULL);
        for (size_t i = 0; !sum->failed && i < lengths.zones.count; i++) {
            add_zone_lengths(sum, &lengths.zones.items[i]);
        }
    }
}

void period_sum_add_period(struct period_sum *sum, const struct period *period,
                           enum period_kind kind, struct arena *decoding)
{
    if (kind == PERIODS_OF_CALLS) {
        add_call_messages(sum, period->messages, decoding);
    } else if (open_nodes(sum)) {
        add_frame_messages(sum, period->messages, true, decoding);
        sum->failed |= !histogram_merge(&sum->frame_ns, sum->pool, &period->frame_ns);
    }
    period_extent_add(&sum->extent, &period->extent);
}

bool period_sum_write_frame(struct period_sum *sum, struct frame head, struct buffer *out)
{
    const struct session *session = sum->session;
    size_t room = lesser(session->nodes.count, NODES_IN_A_PART);
    struct frame part = head;
    part.flags |= STREAM_MORE;
    struct measures *measures = &part.measures;
    measures->samples.items = take_zeroed(sum, room, sizeof(struct sample));
    measures->recursions.items = take_zeroed(sum, room, sizeof(struct recursion));
    measures->further.items =
        take_zeroed(sum, room * SPARSE_MEASURES, sizeof(struct further_value));
    bool written = open_nodes(sum);
    for (uint32_t first = 0; written && first < session->nodes.count; first += NODES_IN_A_PART) {
        node_totals_list(session, sum->nodes, first, measures);
        written =
            !(measures->samples.count | measures->recursions.count | measures->further.count) ||
            wire_encode(out, MESSAGE_FRAME, &frame_schema, &part);
    }
    struct counter_sample *set = take_zeroed(sum, session->counters.count, sizeof *set);
    head.measures.counters.items = set;
    for (uint32_t i = 0; set && i < session->counters.count; i++) {
        set[head.measures.counters.count] = sum->counters[i];
        head.measures.counters.count += sum->counters[i].counter != 0;
    }
    return written && set && wire_encode(out, MESSAGE_FRAME, &frame_schema, &head);
}

bool period_sum_write_calls(struct period_sum *sum, uint64_t sequence, struct buffer *out)
{
    struct call_bin *bins = take_zeroed(sum, HISTOGRAM_BINS, sizeof *bins);
    bool written = bins != NULL;
    for (uint32_t i = 0; written && sum->call_ns && i < sum->session->zones.count; i++) {
        if (sum->call_ns[i].count) {
            struct zone_lengths zone = {i - 1, {bins, histogram_list_bins(&sum->call_ns[i], bins)}};
            struct call_lengths lengths = {
                0, sequence, sum->extent.start_ns, sum->extent.end_ns, {&zone, 1}};
            written = wire_encode(out, MESSAGE_CALL_LENGTHS, &call_lengths_schema, &lengths);
        }
    }
    return written;
}
