#include "server/model/query/awaited.h"

#include "server/model/query/ranking.h"

#include <math.h>

enum {
    HANDOVER_NS = 500000, /* how long a zone may stay open after it has released a waiter */
    SHORTEST_REST_NS = 20000,
    MOST_AWAITED = 64, /* the suspects whose spans are looked at */
};

static double overlap_ns(uint64_t from_ns, uint64_t length_ns, uint64_t first_ns, uint64_t last_ns)
{
    return as_real(
        excess(lesser(from_ns + length_ns, last_ns), from_ns > first_ns ? from_ns : first_ns));
}

/* For how long the channel was ready but had no processor, between two times. */
static double preempted_between(const struct search *search, uint64_t channel, uint64_t first_ns,
                                uint64_t last_ns)
{
    double sum_ns = 0;
    for (size_t i = 0; i < search->stalls.count; i++) {
        const struct stall *stall = &search->stalls.items[i];
        bool counts = stall->channel == channel && stall->measure == MEASURE_PREEMPTED;
        sum_ns += counts ? overlap_ns(stall->offset_ns, stall->length_ns, first_ns, last_ns) : 0;
    }
    return sum_ns;
}

/* The end of the longest call of a wait zone, and of those long ones that follow it. */
static bool find_wait(const struct search *search, const struct suspect *wait, uint64_t *end_ns)
{
    const struct span *longest = longest_span_of(search, wait->place);
    uint64_t longest_ns = longest ? longest->length_ns : 0;
    /* A loop that polls waits in many short calls, and its wait ends with the last of them. */
    bool polls = as_real(longest_ns) < wait->excess_ns / 3;
    *end_ns = 0;
    for (size_t i = 0; i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        bool counts = polls || span->length_ns >= longest_ns / 2;
        raise_to(end_ns, is_span_of(span, wait->place) && counts ? end_of(span) : 0);
    }
    return longest_ns > 0;
}

/*
 * What is cut off at the end of the frame has not stopped. But a thread that works in every frame
 * may just have lost its processor to the waiter that it woke.
 */
static bool has_stopped(const struct search *search, uint64_t channel, uint64_t wait_end_ns,
                        uint64_t stop_ns)
{
    return stop_ns < search->inquiry->answer->summary.frame.length_ns ||
           (search->usually_works[channel] &&
            preempted_between(search, channel, wait_end_ns, stop_ns) >
                0.75 * as_real(excess(stop_ns, wait_end_ns)));
}

/* Whether a last callee, such as a clean-up, takes over from the span right as the wait ends. */
static bool ends_in_callee(const struct search *search, const struct span *span,
                           uint64_t wait_end_ns)
{
    for (size_t i = 0; i < search->spans.count; i++) {
        const struct span *callee = &search->spans.items[i];
        if (span_holds(span, callee) && callee->offset_ns > span->offset_ns &&
            fabs(as_real(callee->offset_ns) - as_real(wait_end_ns)) <= HANDOVER_NS &&
            end_of(callee) + SHORTEST_REST_NS >= end_of(span)) {
            return callee->length_ns > HANDOVER_NS;
        }
    }
    return false;
}

/*
 * Whether a span ends right after a wait. The suspect's own may go on for as long as a call of it
 * usually takes, if that is little beside its excess, and for the time that the waiter took its
 * processor.
 */
static bool hands_over(const struct search *search, const struct span *span, uint64_t wait_end_ns,
                       const struct suspect *own)
{
    double after_ns = as_real(end_of(span) - wait_end_ns);
    if (own) {
        after_ns -= preempted_between(search, span->channel, wait_end_ns, end_of(span)) +
                    fmin(own->figures->usual.self_ns / fmax(1, own->figures->usual.calls),
                         own->excess_ns / 10);
    }
    return (after_ns <= HANDOVER_NS &&
            has_stopped(search, span->channel, wait_end_ns, end_of(span))) ||
           (own && ends_in_callee(search, span, wait_end_ns));
}

static bool is_wait(const struct search *search, const struct span *span)
{
    const struct inquiry *inquiry = search->inquiry;
    return inquiry->entries.items[inquiry->leading->entry_of_zone[span->zone]].flags & ZONE_WAIT;
}

/* Work in no zone has no span. It went on until the thread blocked, or began a zone. */
static uint64_t unzoned_stop_ns(const struct search *search, uint32_t channel, uint64_t wait_end_ns)
{
    uint64_t stop_ns = search->inquiry->answer->summary.frame.length_ns;
    for (size_t i = 0; i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        bool counts = span->channel == channel && end_of(span) >= wait_end_ns;
        stop_ns = counts ? lesser(stop_ns, span->offset_ns) : stop_ns;
    }
    for (size_t i = 0; i < search->stalls.count; i++) {
        const struct stall *stall = &search->stalls.items[i];
        bool counts = stall->channel == channel && stall->measure == MEASURE_BLOCKED &&
                      stall->offset_ns + stall->length_ns >= wait_end_ns;
        stop_ns = counts ? lesser(stop_ns, stall->offset_ns) : stop_ns;
    }
    double after_ns = as_real(excess(stop_ns, wait_end_ns)) -
                      preempted_between(search, channel, wait_end_ns, stop_ns);
    return after_ns <= HANDOVER_NS && has_stopped(search, channel, wait_end_ns, stop_ns)
               ? lesser(stop_ns, wait_end_ns)
               : 0;
}

bool runs_freely(const struct search *search, const struct usual_row *row)
{
    bool fills_frames = row->usual.self_ns >= 0.8 * usual_length_ns(search->inquiry);
    if (row->now.calls <= row->usual.calls || row->usual.calls == 0) {
        return fills_frames && row->usual.calls == 0;
    }
    double growth = row->now.calls / row->usual.calls;
    bool calls_are_usual = row->now.self_ns < 1.5 * growth * row->usual.self_ns;
    return (fills_frames && (calls_are_usual || growth >= 2)) ||
           (calls_are_usual && fabs(growth / search->stretch - 1) < 0.25);
}

/*
 * Whether a call of the wait ends at the start of a pause in the work, as it does between two
 * phases of a frame. Pauses are asked for in their order, and `next` keeps the place among the
 * spans.
 */
static bool is_barrier(const struct search *search, const struct suspect *wait, uint64_t from_ns,
                       uint64_t to_ns, size_t *next)
{
    for (; *next < search->spans.count; ++*next) {
        const struct span *span = &search->spans.items[*next];
        if (is_span_of(span, wait->place) && end_of(span) >= from_ns) {
            return end_of(span) < to_ns &&
                   as_real(end_of(span) - from_ns) <= HANDOVER_NS + fmax(0, wait->preempted_ns);
        }
    }
    return false;
}

/*
 * Work that runs freely goes from one end of the frame to the other, but for its own pauses. Work
 * that was ordered for this frame rests for longer at those ends than it does in between.
 */
static bool rests_at_ends(const struct search *search, const struct suspect *wait,
                          const struct suspect *suspect)
{
    const struct span *longest = longest_span_of(search, suspect->place);
    uint64_t first_ns = UINT64_MAX, last_ns = 0, pause_ns = 0;
    double work_ns = 0;
    for (size_t i = 0, next_wait = 0; longest && i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        if (span->channel == longest->channel && span->depth == longest->depth &&
            !is_wait(search, span)) {
            /* Those of one depth are in their order. */
            if (last_ns && !is_barrier(search, wait, last_ns, span->offset_ns, &next_wait)) {
                raise_to(&pause_ns, excess(span->offset_ns, last_ns));
            }
            first_ns = lesser(first_ns, span->offset_ns);
            raise_to(&last_ns, end_of(span));
            work_ns += as_real(span->length_ns);
        }
    }
    if (!longest || work_ns < 0.9 * suspect->excess_ns) {
        return false; /* the timeline lacks too much of it */
    }
    uint64_t length_ns = search->inquiry->answer->summary.frame.length_ns;
    double ends_ns = as_real(length_ns) - as_real(last_ns - first_ns) -
                     preempted_between(search, longest->channel, 0, first_ns) -
                     preempted_between(search, longest->channel, last_ns, length_ns);
    return ends_ns > 3 * as_real(pause_ns) + SHORTEST_REST_NS;
}

/*
 * Whether other threads worked for most of the time from a stop to the wait's end, and up to it. Or
 * the thread itself waited until just before then, as a renderer does for the vsync.
 */
static bool has_further_stage(const struct search *search, const struct suspect *wait,
                              uint32_t channel, uint64_t stopped_ns, uint64_t wait_end_ns)
{
    bool ends_with_wait = false;
    double worked_ns = 0;
    for (size_t i = 0; i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        bool is_stage = span->channel == channel
                            ? is_wait(search, span) && end_of(span) < wait_end_ns
                            : span->channel != wait->place->channel && !is_wait(search, span);
        if (is_stage) {
            worked_ns += overlap_ns(span->offset_ns, span->length_ns, stopped_ns, wait_end_ns);
            ends_with_wait |= fabs(as_real(end_of(span)) - as_real(wait_end_ns)) <=
                              HANDOVER_NS + fmax(0, wait->preempted_ns);
        }
    }
    return ends_with_wait && worked_ns >= as_real(wait_end_ns - stopped_ns) / 2;
}

/*
 * A further stage in no zone leaves another sign: where the wait is for this thread in every frame,
 * both grow by the same time.
 */
static bool grew_with_wait(const struct search *search, const struct suspect *wait,
                           uint32_t channel, double excess_ns)
{
    return search->usually_works[channel] &&
           fabs(excess_ns - wait->excess_ns) <= HANDOVER_NS + wait->excess_ns / 30;
}

/* How long before the end of a wait the work that held it up can have stopped. */
static double slack_ns(const struct suspect *wait, bool is_last_stage)
{
    const struct figures *now = &wait->figures->now, *usual = &wait->figures->usual;
    double poll_ns = now->calls > 2 ? now->self_ns / now->calls : 0;
    double waking_ns = 2 * HANDOVER_NS + usual->of[QUANTITY_OF(MEASURE_CPU)];
    return poll_ns + (is_last_stage ? fmin(usual->self_ns, waking_ns) : usual->self_ns);
}

/* A GPU zone that is open all through a wait grows with it, though the GPU has nothing to do. */
static bool spans_wait(const struct search *search, const struct suspect *gpu,
                       const struct suspect *wait, uint64_t wait_end_ns)
{
    const struct span *span = longest_span_of(search, gpu->place);
    return span && end_of(span) >= wait_end_ns &&
           as_real(span->offset_ns) < as_real(wait_end_ns) - wait->excess_ns / 2;
}

/*
 * How much of a wait the suspect's `excess_ns` can explain. A thread that was waited for stops just
 * before the wait does: one that works on, or had long stopped, was only busy at the time.
 */
static double explains_ns(const struct search *search, const struct suspect *wait,
                          const struct suspect *suspect, double excess_ns)
{
    uint32_t channel = suspect->place->channel;
    uint64_t wait_end_ns;
    if (suspect->place->zone != OUTSIDE_ZONE && runs_freely(search, suspect->figures) &&
        !rests_at_ends(search, wait, suspect)) {
        return 0;
    }
    if (!find_wait(search, wait, &wait_end_ns)) {
        return fmin(excess_ns, wait->excess_ns);
    }
    /* The GPU's place in time is an estimate, so a thread that fits the wait goes first. */
    if (flags_of(search, channel) & CHANNEL_LATE) {
        return spans_wait(search, suspect, wait, wait_end_ns)
                   ? 0
                   : 0.7 * fmin(excess_ns, wait->excess_ns);
    }
    uint64_t stopped_ns =
        suspect->place->zone == OUTSIDE_ZONE ? unzoned_stop_ns(search, channel, wait_end_ns) : 0;
    for (size_t i = 0; i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        if (span->channel != channel) {
            continue;
        }
        bool is_suspects = span->zone == suspect->place->zone;
        if (span->offset_ns >= wait_end_ns) {
            excess_ns -= is_suspects ? as_real(span->length_ns) : 0;
        } else if (is_wait(search, span)) {
            raise_to(&stopped_ns, span->offset_ns);
        } else if (end_of(span) <= wait_end_ns) {
            raise_to(&stopped_ns, end_of(span));
        } else if (hands_over(search, span, wait_end_ns, is_suspects ? suspect : NULL)) {
            stopped_ns = wait_end_ns;
        } else if (is_suspects) {
            return 0;
        }
    }
    double idle_ns = as_real(wait_end_ns - stopped_ns) - fmax(0, wait->preempted_ns);
    bool is_last_stage = !grew_with_wait(search, wait, channel, excess_ns) &&
                         !has_further_stage(search, wait, channel, stopped_ns, wait_end_ns);
    double early_ns = fmax(0, idle_ns - slack_ns(wait, is_last_stage));
    /* Of a thread that takes no part in other frames, the moment is all the evidence there is. */
    if (early_ns > HANDOVER_NS && !search->usually_works[channel]) {
        return 0;
    }
    return fmin(excess_ns, wait->excess_ns) - 3 * early_ns - idle_ns / 100;
}

/* What a suspect on another thread has to show. Idle time grows with any long frame. */
static double awaited_excess_ns(const struct suspect *suspect)
{
    if (suspect->place->zone != OUTSIDE_ZONE) {
        return waits(suspect) ? 0 : suspect->excess_ns;
    }
    return usual_excess(suspect->figures).of[QUANTITY_OF(MEASURE_CPU)];
}

/* Unlike a thread's idling, it is inside a job of this frame, and both end just before the wait. */
static bool holds_up_job(const struct search *search, const struct suspect *wait,
                         const struct suspect *other)
{
    uint64_t wait_end_ns, other_end_ns;
    if (!find_wait(search, wait, &wait_end_ns) || !find_wait(search, other, &other_end_ns) ||
        other_end_ns > wait_end_ns || other_end_ns + HANDOVER_NS < wait_end_ns) {
        return false;
    }
    for (size_t i = 0; i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        if (span->channel == other->place->channel && !is_wait(search, span) &&
            as_real(span->length_ns) >= other->excess_ns && span->offset_ns > 0 &&
            end_of(span) >= other_end_ns && end_of(span) <= wait_end_ns) {
            return true;
        }
    }
    return false;
}

static const struct suspect *find_held_up_job(const struct search *search,
                                              const struct suspect *wait)
{
    size_t tried = 0;
    for (size_t i = 0; i < search->suspects.count && tried < MOST_AWAITED; i++) {
        const struct suspect *other = &search->suspects.items[i];
        if (waits(other) && other->place->channel != wait->place->channel &&
            other->excess_ns >= wait->excess_ns / 2) {
            tried++;
            if (holds_up_job(search, wait, other)) {
                return other;
            }
        }
    }
    return NULL;
}

/* A function may just as well wait for a disk, so it takes a call that ends right with it. */
static bool ends_wait(const struct search *search, const struct suspect *wait,
                      const struct suspect *other)
{
    uint64_t end_ns;
    bool has_span = find_wait(search, wait, &end_ns);
    for (size_t i = 0; has_span && i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        if (!is_span_of(span, other->place)) {
            continue;
        }
        double apart_ns = fabs(as_real(end_of(span)) - as_real(end_ns)) -
                          preempted_between(search, wait->place->channel, end_of(span), end_ns);
        if (apart_ns <= 2 * HANDOVER_NS) {
            return true;
        }
    }
    return false;
}

struct awaited awaited_find(const struct search *search, const struct suspect *wait)
{
    struct awaited found = {0};
    /* A zone that waits for a lock stays the culprit, and the verdict names the holder. */
    if (usual_excess(wait->figures).of[QUANTITY_OF(MEASURE_LOCK_WAIT)] >= wait->excess_ns / 2) {
        return found;
    }
    size_t count = 0;
    struct ranked *ranks = inquiry_ranks(search->inquiry, search->suspects.count);
    for (uint32_t i = 0; ranks && i < search->suspects.count; i++) {
        const struct suspect *suspect = &search->suspects.items[i];
        double shown_ns =
            fmax(awaited_excess_ns(suspect), waits(suspect) ? 0 : suspect->preempted_ns);
        if (suspect->place->channel != wait->place->channel && shown_ns >= wait->excess_ns / 6) {
            ranks[count++] = ranking_item(shown_ns, NULL, i);
        }
    }
    if (count) {
        ranking_sort(ranks, ranks + count, count);
    }
    double best_ns = wait->excess_ns / 3;
    for (size_t i = 0; i < lesser(count, MOST_AWAITED); i++) {
        const struct suspect *suspect = &search->suspects.items[ranks[i].item];
        uint32_t channel = suspect->place->channel;
        bool is_machine = search->preempted_ns[channel] > awaited_excess_ns(suspect);
        double score_ns = explains_ns(search, wait, suspect,
                                      is_machine ? search->preempted_ns[channel]
                                                 : fmax(awaited_excess_ns(suspect), 0) +
                                                       fmax(0, suspect->preempted_ns));
        /* Of two that fit, a thread that takes part in every frame is the likelier. */
        score_ns *= search->usually_works[channel] ? 1 : 0.75;
        if (score_ns > best_ns) {
            best_ns = score_ns;
            found = (struct awaited){suspect, is_machine};
        }
    }
    if (found.suspect && (wait->entry->flags & ZONE_COMPILED) &&
        !ends_wait(search, wait, found.suspect)) {
        return (struct awaited){0};
    }
    return found.suspect ? found : (struct awaited){find_held_up_job(search, wait), false};
}

bool blocks_inside_wait(const struct search *search, const struct suspect *work)
{
    if (usual_excess(work->figures).of[QUANTITY_OF(MEASURE_BLOCKED)] < work->excess_ns / 2 ||
        search->spans.count == 0) {
        return false;
    }
    /* A function cannot be marked, but one that blocks in most frames is where the thread waits. */
    if ((work->entry->flags & ZONE_COMPILED) && usually_blocks(work)) {
        return true;
    }
    /* Only marked waits count here, as an idle `main` is around everything. */
    const struct span *const end = search->spans.items + search->spans.count;
    const struct span *longest = longest_span_of(search, work->place);
    for (const struct span *span = search->spans.items; longest && span < end; span++) {
        if (span_holds(span, longest) &&
            (search->session->zones.items[span->zone].definition.flags & ZONE_WAIT)) {
            return true;
        }
    }
    return false;
}
