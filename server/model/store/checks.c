#include "server/model/store/checks.h"

#include <inttypes.h>

bool check_known(const char *what, uint64_t id, uint32_t defined, struct failure *failure)
{
    return (id && id <= defined) || FAIL(failure, "unknown %s %" PRIu64, what, id);
}

bool check_series(const struct session *session, uint64_t series, struct failure *failure)
{
    return !series || check_known("series", series, session->defined.channels, failure);
}

bool check_size(const char *what, uint64_t value, struct failure *failure)
{
    return value <= MAX_TIME_NS || FAIL(failure, "absurd %s: %" PRIu64, what, value);
}

bool check_frame_number(uint64_t number, struct failure *failure)
{
    return number < MAX_FRAME_NUMBER || FAIL(failure, "absurd frame number: %" PRIu64, number);
}

bool check_frame_count(uint64_t count, struct failure *failure)
{
    return count == 0 || check_frame_number(count - 1, failure);
}

static bool check_samples(const struct session *session, const struct measures *measures,
                          struct failure *failure)
{
    uint32_t nodes = session->defined.nodes;
    const struct sample *samples = measures->samples.items;
    const size_t count = measures->samples.count;
    uint64_t id = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &samples[i];
        id += (uint64_t)sample->node_step;
        bool plain =
            id - 1 < nodes && (sample->self_ns | sample->calls | sample->longest_ns) < MAX_TIME_NS;
        if (!plain && !(check_known("node", id, nodes, failure) &&
                        check_size("self time", sample->self_ns, failure) &&
                        check_size("number of calls", sample->calls, failure) &&
                        check_size("longest call", sample->longest_ns, failure))) {
            return false;
        }
    }
    return true;
}

static bool check_lock_side(const struct session *session, struct lock_side side,
                            struct failure *failure)
{
    return (!side.channel ||
            check_known("channel", side.channel, session->defined.channels, failure)) &&
           (!side.zone || check_known("zone", side.zone, session->defined.zones, failure));
}

static bool check_lock_waits(const struct session *session, const struct lock_wait *waits,
                             size_t count, struct failure *failure)
{
    for (size_t i = 0; i < count; i++) {
        if (!check_lock_side(session, waits[i].waiter, failure) ||
            !check_lock_side(session, waits[i].holder, failure) ||
            !check_size("wait for a lock", waits[i].wait_ns, failure) ||
            !check_size("number of waits", waits[i].waits, failure) ||
            !check_size("longest wait", waits[i].longest_ns, failure) ||
            !check_size("start of a wait", waits[i].offset_ns, failure)) {
            return false;
        }
    }
    return true;
}

static bool check_measures(const struct session *session, const struct measures *measures,
                           struct failure *failure)
{
    for (size_t i = 0; i < measures->recursions.count; i++) {
        const struct recursion *recursion = &measures->recursions.items[i];
        if (!check_known("node", recursion->node, session->defined.nodes, failure) ||
            !check_size("number of recursive calls", recursion->calls, failure) ||
            !check_size("depth of recursion", recursion->deepest, failure)) {
            return false;
        }
    }
    for (size_t i = 0; i < measures->further.count; i++) {
        const struct further_value *further = &measures->further.items[i];
        if (measure_is_sparse(further->measure) &&
            (!check_known("node", further->node, session->defined.nodes, failure) ||
             !check_size(MEASURES[further->measure].name, further->value, failure))) {
            return false;
        }
    }
    for (size_t i = 0; i < measures->counters.count; i++) {
        if (!check_known("counter", measures->counters.items[i].counter, session->defined.counters,
                         failure)) {
            return false;
        }
    }
    return check_samples(session, measures, failure);
}

/* A message can come from a thread that has no channel. */
static bool check_remarks(const struct session *session, const struct remark *remarks, size_t count,
                          struct failure *failure)
{
    for (size_t i = 0; i < count; i++) {
        if ((remarks[i].channel &&
             !check_known("channel", remarks[i].channel, session->defined.channels, failure)) ||
            !check_size("time of a message", remarks[i].offset_ns, failure)) {
            return false;
        }
    }
    return true;
}

bool check_frame(const struct session *session, const struct message_parts *parts,
                 struct failure *failure)
{
    const struct frame *first = parts->items;
    if (!first->sequence) {
        return FAIL(failure, "a frame has the sequence number 0");
    }
    if (!check_size("sequence number", first->sequence, failure) ||
        !check_series(session, first->series, failure) ||
        !check_frame_number(first->number, failure) ||
        !check_size("start of a frame", first->start_ns, failure) ||
        !check_size("length of a frame", first->length_ns, failure)) {
        return false;
    }
    for (const struct frame *part = first; part < first + parts->count; part++) {
        if (part->sequence != first->sequence) {
            return FAIL(failure, "frame %" PRIu64 " is continued by another", first->number);
        }
        if ((part->channel &&
             !check_known("channel", part->channel, session->defined.channels, failure)) ||
            !check_lock_waits(session, part->locks.items, part->locks.count, failure) ||
            !check_measures(session, &part->measures, failure) ||
            !check_remarks(session, part->messages.items, part->messages.count, failure)) {
            return false;
        }
    }
    return true;
}

bool check_snapshot(const struct session *session, const struct message_parts *parts,
                    struct failure *failure)
{
    const struct snapshot *part = parts->items;
    for (size_t i = 0; i < part->series.count; i++) {
        const struct series_total *total = &part->series.items[i];
        if (!check_series(session, total->series, failure) ||
            !check_frame_count(total->frames, failure) ||
            !check_size("duration", total->duration_ns, failure)) {
            return false;
        }
    }
    return check_measures(session, &part->measures, failure) &&
           check_lock_waits(session, part->locks.items, part->locks.count, failure) &&
           check_size("sequence number", part->sequence, failure);
}

static bool check_span(const struct session *session, const struct span *span,
                       struct failure *failure)
{
    return check_known("channel", span->channel, session->defined.channels, failure) &&
           check_known("zone", span->zone, session->defined.zones, failure) &&
           (span->depth <= UINT32_MAX ||
            FAIL(failure, "absurd depth of a span: %" PRIu64, span->depth)) &&
           check_size("start of a span", span->offset_ns, failure) &&
           check_size("length of a span", span->length_ns, failure);
}

static bool check_stall(const struct session *session, const struct stall *stall,
                        struct failure *failure)
{
    return check_known("channel", stall->channel, session->defined.channels, failure) &&
           check_size("start of a stall", stall->offset_ns, failure) &&
           check_size("length of a stall", stall->length_ns, failure);
}

static bool check_crossings_and_readings(const struct session *session, const struct timeline *part,
                                         struct failure *failure)
{
    for (size_t i = 0; i < part->crossings.count; i++) {
        const struct crossing *crossing = &part->crossings.items[i];
        if (crossing->span >= part->spans.count || (i > 0 && crossing->span <= crossing[-1].span)) {
            return FAIL(failure, "the crossings of a timeline do not follow its spans");
        }
        if (!check_size("time before a span", crossing->before_ns, failure)) {
            return false;
        }
    }
    for (size_t i = 0; i < part->readings.count; i++) {
        const struct counter_reading *reading = &part->readings.items[i];
        if (!check_known("counter", reading->counter, session->defined.counters, failure) ||
            !check_size("time of a reading", reading->offset_ns, failure)) {
            return false;
        }
    }
    return true;
}

bool check_timeline(const struct session *session, const struct message_parts *parts,
                    struct failure *failure)
{
    const struct timeline *first = parts->items;
    size_t spans = 0;
    size_t notes = 0;
    size_t crossings = 0;
    for (const struct timeline *part = first; part < first + parts->count; part++) {
        if (part->series != first->series || part->number != first->number) {
            return FAIL(failure, "a timeline is continued by another");
        }
        spans += part->spans.count + part->stalls.count;
        notes += part->notes.count + part->readings.count;
        crossings += part->crossings.count;
        if (spans > MAX_TIMELINE_SPANS || notes > MAX_TIMELINE_SPANS) {
            return FAIL(failure, "a timeline is past the limit of %d spans", MAX_TIMELINE_SPANS);
        }
        if (crossings > MAX_TIMELINE_CROSSINGS ||
            ((first->flags & TIMELINE_LATE) && crossings > 0)) {
            return FAIL(failure, "a timeline has too many crossings");
        }
        if (!(part->flags & STREAM_MORE)) {
            spans = notes = 0; /* in a saved one, late timelines follow */
        }
        for (size_t i = 0; i < part->spans.count; i++) {
            if (!check_span(session, &part->spans.items[i], failure)) {
                return false;
            }
        }
        for (size_t i = 0; i < part->stalls.count; i++) {
            if (!check_stall(session, &part->stalls.items[i], failure)) {
                return false;
            }
        }
        if (!check_remarks(session, part->notes.items, part->notes.count, failure) ||
            !check_lock_waits(session, part->locks.items, part->locks.count, failure) ||
            !check_crossings_and_readings(session, part, failure)) {
            return false;
        }
    }
    return check_series(session, first->series, failure) &&
           check_frame_number(first->number, failure);
}

bool check_heartbeat(const struct session *session, const struct heartbeat *heartbeat,
                     struct failure *failure)
{
    for (size_t i = 0; i < heartbeat->open_zones.count; i++) {
        const struct open_zone *open = &heartbeat->open_zones.items[i];
        if (!check_known("node", open->node, session->defined.nodes, failure) ||
            !check_size("start of an open zone", open->since_ns, failure)) {
            return false;
        }
    }
    if (heartbeat->zone_cost_ns < 0 || heartbeat->zone_cost_ns > (double)MAX_TIME_NS) {
        return FAIL(failure, "absurd cost of a zone");
    }
    return check_lock_waits(session, heartbeat->locks.items, heartbeat->locks.count, failure) &&
           check_size("time of a heartbeat", heartbeat->now_ns, failure) &&
           check_size("time of a mark", heartbeat->marked_ns, failure);
}
