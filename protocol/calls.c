#include "protocol/calls.h"

#include "protocol/bounds.h"

#include <string.h>

/* The order of the fields is the wire format: add only at the end. */

INNER_SCHEMA(zone_lengths, FIELD(zone_lengths, zone),
             PACKED_FIELD(zone_lengths, bins, 2, HISTOGRAM_BINS));

SCHEMA(call_lengths, FIELD(call_lengths, flags), FIELD(call_lengths, sequence),
       FIELD(call_lengths, start_ns), FIELD(call_lengths, end_ns),
       LIST_FIELD(call_lengths, zones, zone_lengths, MAX_SAMPLES_PER_MESSAGE));

SCHEMA(slow_call, FIELD(slow_call, flags), FIELD(slow_call, zone), FIELD(slow_call, channel),
       FIELD(slow_call, thread), FIELD(slow_call, pid), FIELD(slow_call, measured),
       FIELD(slow_call, start_ns), FIELD(slow_call, length_ns),
       TEXT_FIELD(slow_call, note, MAX_NAME_BYTES),
       PACKED_FIELD(slow_call, zones, 8, MAX_INNER_ZONES),
       PACKED_FIELD(slow_call, spans, 5, MAX_CALL_SPANS),
       PACKED_FIELD(slow_call, stalls, 4, MAX_CALL_SPANS),
       LIST_FIELD(slow_call, notes, remark, MAX_CALL_NOTES), FIELD(slow_call, waiting_ns),
       PACKED_FIELD(slow_call, usual, 8, MAX_USUAL_ZONES));

struct plain_call {
    struct inner_zone zone;
    struct span span;
};

static struct plain_call plain_call_like(const struct slow_call *call)
{
    return (struct plain_call){
        {.zone = call->zone, .calls = 1, .self_ns = call->length_ns, .hier_ns = call->length_ns},
        {.channel = call->channel, .zone = call->zone, .length_ns = call->length_ns}};
}

bool slow_call_encode(struct buffer *out, const struct slow_call *call)
{
    struct slow_call sent = *call;
    struct plain_call plain = plain_call_like(call);
    if (call->zones.count == 1 && call->spans.count == 1 &&
        memcmp(call->zones.items, &plain.zone, sizeof plain.zone) == 0 &&
        memcmp(call->spans.items, &plain.span, sizeof plain.span) == 0) {
        sent.flags |= CALL_IS_PLAIN;
        sent.zones.count = sent.spans.count = 0;
    }
    return wire_encode(out, MESSAGE_SLOW_CALL, &slow_call_schema, &sent);
}

bool slow_call_decode(struct bytes message, struct slow_call *call, struct arena *arena,
                      struct failure *failure)
{
    if (!wire_decode(message, &slow_call_schema, call, arena, failure)) {
        return false;
    }
    if (call->flags & CALL_IS_PLAIN) {
        struct plain_call *plain = arena_array(arena, 1, sizeof *plain);
        if (!plain) {
            return FAIL(failure, OUT_OF_MEMORY " for a message");
        }
        *plain = plain_call_like(call);
        call->flags &= ~(uint32_t)CALL_IS_PLAIN;
        call->zones.items = &plain->zone;
        call->spans.items = &plain->span;
        call->zones.count = call->spans.count = 1;
    }
    return true;
}

bool call_sieve_keeps(struct call_sieve *sieve, uint64_t end_ns)
{
    bool is_of_run = sieve->offered++ < SLOWEST_CALLS;
    uint64_t age = call_age_minutes(end_ns, sieve->now_ns);
    if (age >= RECENT_MINUTES) {
        return is_of_run;
    }
    /* These are longer, and stay recent for at least as long. */
    uint32_t ahead = 0;
    for (uint64_t younger = 0; younger <= age; younger++) {
        ahead += sieve->of_age[younger];
    }
    sieve->of_age[age]++;
    return ahead < SLOWEST_CALLS;
}
