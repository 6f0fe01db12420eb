/* A frame counts in up to three places, each of them once: totals, statistics and history. */
#include "server/model/ingest/ingest.h"
#include "server/model/store/lock_totals.h"
#include "server/model/store/message_log.h"
#include "server/model/store/periods.h"
#include "server/model/store/sample_sum.h"

#include <inttypes.h>

struct arrival {
    struct session *session;
    struct series *series; /* NULL where there was no memory for it */
    const struct message_parts *parts;
    const struct frame *frame; /* the first part */
    bool in_totals, in_statistics, in_history;
};

/* Inlined, so that the usual frame, which counts everywhere, gets a loop with no tests. */
__attribute__((always_inline)) static inline void add_samples(const struct arrival *arrival,
                                                              bool in_totals, bool in_statistics,
                                                              const struct measures *measures,
                                                              struct sample_sum *sum)
{
    const struct session *session = arrival->session;
    const struct decay decay = in_statistics ? arrival->series->decay : (struct decay){0};
    const struct sample *samples = measures->samples.items; /* NULL where there are none */
    const size_t count = measures->samples.count;
    uint64_t id = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sample sample = samples[i];
        id += (uint64_t)sample.node_step;
        uint32_t position = session_node(session, id);
        struct call_node *node = &session->nodes.items[position];
        if (in_totals) {
            add_capped(&node->totals.sums[NODE_SELF], sample.self_ns);
            add_capped(&node->totals.sums[NODE_CALLS], sample.calls);
            raise_to(&node->totals.longest_ns, sample.longest_ns);
        }
        if (in_statistics) {
            decay_catch_up(&decay, &node->epoch, node->smoothed, NODE_FIRST_SPARSE);
            smoothed_add(&node->smoothed[NODE_SELF], decay.weight, as_real(sample.self_ns));
            smoothed_add(&node->smoothed[NODE_CALLS], decay.weight, as_real(sample.calls));
        }
        sample_sum_add(sum, position, sample.self_ns, sample.calls);
    }
}

static void add_recursions(const struct arrival *arrival, const struct measures *measures)
{
    const struct session *session = arrival->session;
    for (size_t i = 0; i < measures->recursions.count; i++) {
        const struct recursion *recursion = &measures->recursions.items[i];
        struct call_node *node = &session->nodes.items[session_node(session, recursion->node)];
        if (arrival->in_totals) {
            add_capped(&node->totals.sums[NODE_RECURSIVE_CALLS], recursion->calls);
            raise_to(&node->totals.deepest, recursion->deepest);
        }
        if (arrival->in_statistics) {
            const struct decay *decay = &arrival->series->decay;
            decay_catch_up(decay, &node->epoch, node->smoothed, NODE_FIRST_SPARSE);
            smoothed_add(&node->smoothed[NODE_RECURSIVE_CALLS], decay->weight,
                         as_real(recursion->calls));
        }
    }
}

static void add_further(const struct arrival *arrival, const struct measures *measures,
                        struct sample_sum *sum)
{
    struct session *session = arrival->session;
    for (size_t i = 0; i < measures->further.count; i++) {
        const struct further_value *further = &measures->further.items[i];
        uint32_t position = session_node(session, further->node);
        struct sparse_node *node =
            measure_is_sparse(further->measure) ? session_add_sparse_node(session, position) : NULL;
        if (!node) {
            continue;
        }
        size_t sparse = further->measure - FIRST_SPARSE_MEASURE;
        if (arrival->in_totals) {
            sparse_total_add(node->totals, sparse, further->value);
        }
        if (arrival->in_statistics) {
            const struct decay *decay = &arrival->series->decay;
            decay_catch_up(decay, &node->epoch, node->smoothed, SPARSE_MEASURES);
            smoothed_add(&node->smoothed[sparse], decay->weight, as_real(further->value));
        }
        sample_sum_add_sparse(sum, position, sparse, further->value);
    }
}

static void log_messages(const struct arrival *arrival, const struct frame *part)
{
    const struct frame *frame = arrival->frame;
    for (size_t i = 0; i < part->messages.count; i++) {
        const struct remark *remark = &part->messages.items[i];
        struct logged_message message = {frame->series, remark->channel, frame->number,
                                         frame->start_ns, remark->text};
        add_capped(&message.time_ns, remark->offset_ns);
        if ((frame->flags & FRAME_AUTOMATIC) && arrival->series && arrival->series->marked) {
            message.frame = 0;
        }
        session_log_message(arrival->session, message);
    }
}

/* Sums the channel zones by zone, and returns the first of the tracks that ran. */
static uint32_t list_tracks(struct series *series, const struct sample_sum *sum)
{
    struct channel_zone *channel_zones = sum->session->channel_zones.items;
    uint32_t first = NOWHERE;
    for (uint32_t at = sum->first_channel_zone; at != NOWHERE; at = channel_zones[at].next) {
        struct channel_zone *channel_zone = &channel_zones[at];
        if (!(channel_zone->in_sum[0] | channel_zone->in_sum[1] | channel_zone->in_sum[2])) {
            continue;
        }
        if (channel_zone->series_tag != series->tag) {
            channel_zone->track = series_track(series, channel_zone->zone);
            if (channel_zone->track == NOWHERE) {
                channel_zone->series_tag = 0;
                series->session->unkept++;
                continue;
            }
            channel_zone->series_tag = series->tag;
        }
        struct track *track = &series->tracks.items[channel_zone->track];
        if (track->listed) {
            for (size_t i = 0; i < BASIC_QUANTITIES; i++) {
                add_capped(&track->in_frame[i], channel_zone->in_sum[i]);
            }
        } else {
            memcpy(track->in_frame, channel_zone->in_sum, sizeof track->in_frame);
            track->listed = true;
            track->next = first;
            first = channel_zone->track;
        }
    }
    return first;
}

static void add_to_tracks(struct series *series, const struct sample_sum *sum, bool in_percentiles)
{
    const struct pool *pool = &series->session->pool;
    const struct decay decay = series->decay;
    const struct smoothed weight = decay.weight;
    uint32_t at = list_tracks(series, sum);
    struct track *tracks = series->tracks.items;
    struct histogram *histograms = series->hier_ns.items;
    while (at != NOWHERE) {
        struct track *track = &tracks[at];
        decay_catch_up(&decay, &track->epoch, track->smoothed, 2 * BASIC_QUANTITIES);
        const double self = as_real(track->in_frame[QUANTITY_SELF]);
        const double hier = as_real(track->in_frame[QUANTITY_HIER]);
        const double calls = as_real(track->in_frame[QUANTITY_CALLS]);
        const double values[] = {self, hier, calls, self * self, hier * hier, calls * calls};
#pragma GCC unroll 6
        for (size_t i = 0; i < 2 * BASIC_QUANTITIES; i++) {
            smoothed_add(&track->smoothed[i], weight, values[i]);
            track->sums[i] += values[i];
        }
        if (in_percentiles &&
            !histogram_add(&histograms[at], pool, track->in_frame[QUANTITY_HIER])) {
            series->session->unkept++;
        }
        track->listed = false;
        at = track->next;
    }
}

/* Returns how many frames were lost right before this one. */
static uint64_t count_frame(struct series *series, const struct frame *frame)
{
    struct session *session = series->session;
    struct model *model = session->model;
    uint64_t lost = frame->number - series->received_end;
    series->received_end = frame->number + 1;
    series->received++;
    add_capped(&series->lost, lost);
    add_capped(&model->health.lost_frames, lost);
    model->health.frames++;

    decay_advance(&series->decay, frame->length_ns, &session->epochs);
    decay_catch_up(&series->decay, &series->length_epoch, &series->smoothed_length, 1);
    smoothed_add(&series->smoothed_length, series->decay.weight, as_real(frame->length_ns));
    if (frame_holds_startup(frame)) {
        return lost;
    }
    session->unkept += !histogram_add(&series->length_ns, &series->session->pool, frame->length_ns);
    if (model->observer.frame && !series->id && series->marked &&
        frame->sequence > session->earlier.statistics_sequence) {
        model->observer.frame(model->observer.context, &session->observer_slot, session->hello.name,
                              frame->length_ns);
    }
    return lost;
}

/* Frames older than a snapshot show what its counters were before. */
static void correct_aged_counters(const struct series *series, const struct kept_frame *frame)
{
    const struct session *session = series->session;
    bool from_start = series->history_count && !series_frame_at(series, 0)->number;
    for (uint32_t i = 0; i < frame->counter_count; i++) {
        uint32_t position = frame->counters[i].counter - 1;
        if (position < session->counters.count && session->counters.items[position].aged_is_guess) {
            session->counters.items[position].aged = from_start ? 0 : frame->counters[i].last;
            session->counters.items[position].aged_is_guess = false;
        }
    }
}

static void keep_frame(const struct arrival *arrival, const struct sample_sum *sum, uint64_t lost)
{
    struct series *series = arrival->series;
    const struct frame *frame = arrival->frame;
    const struct pool *pool = &arrival->session->model->frame_pool;
    bool hitch =
        recent_frames_add(arrival->in_statistics ? &series->recent : &series->refilled, frame);
    if (arrival->in_statistics) {
        series->hitches += hitch;
    } else if (series->history_end) {
        lost = frame->number - series->history_end;
    }
    series->history_end = frame->number + 1;

    uint32_t marks = (hitch ? MARK_HITCH : 0U) | (lost ? MARK_GAP : 0U);
    struct kept_frame *kept = kept_frame_create(pool, arrival->parts, sum);

    if (kept) {
        marks = kept->marks |= marks;
        kept->lost_before = lost;
        if (arrival->in_statistics) {
            series_rank_frame(series, kept, false);
        }
        series_keep(series, kept);
        subtotal_add_frame(kept, arrival->parts);
        if (!arrival->in_totals) {
            correct_aged_counters(series, kept);
        }
        kept_frame_release(kept, pool);
    } else {
        arrival->session->unkept++;
    }
    series_note_in_overview(
        series, (struct frame_group){frame->number, frame->start_ns, frame->length_ns, marks});
}

static struct kept_frame *find_exactly(const struct series *series, uint64_t number)
{
    struct kept_frame *frame = series_frame_from(series, number);
    return frame && frame->number == number ? frame : NULL;
}

static void amend_frame(const struct arrival *arrival, const struct sample_sum *sum)
{
    const struct pool *pool = &arrival->session->model->frame_pool;
    struct kept_frame *kept = find_exactly(arrival->series, arrival->frame->number);
    /* A worst frame that a recording's head brought has what the statistics have. */
    if (kept && (kept->series || arrival->in_statistics)) {
        if (kept_frame_extend(kept, pool, arrival->parts, sum)) {
            subtotal_amend_frame(kept, arrival->parts);
        } else {
            arrival->session->unkept++;
        }
        arrival->series->late_number = kept->number;
    }
}

static void apply(const struct arrival *arrival, bool is_new)
{
    struct session *session = arrival->session;
    const struct frame *frame = arrival->frame;
    bool late = frame->flags & FRAME_LATE;
    uint64_t lost = arrival->in_statistics && !late ? count_frame(arrival->series, frame) : 0;

    struct sample_sum sum = sample_sum_begin(session);
    for (const struct frame *part = frame; part < frame + arrival->parts->count; part++) {
        if (arrival->in_totals && arrival->in_statistics) {
            add_samples(arrival, true, true, &part->measures, &sum);
        } else {
            add_samples(arrival, arrival->in_totals, arrival->in_statistics, &part->measures, &sum);
        }
        add_recursions(arrival, &part->measures);
        add_further(arrival, &part->measures, &sum);
        if (arrival->in_totals) {
            lock_totals_take(session, part->locks.items, part->locks.count, LOCKS_ADD,
                             frame->sequence > session->earlier.totals_sequence);
            ingest_counters(session, &part->measures, false);
        }
        if (is_new) {
            log_messages(arrival, part);
            session->model->health.samples += part->measures.samples.count;
        }
    }
    sample_sum_close(&sum);
    if ((arrival->in_totals || (is_new && frame->sequence <= session->untold_sequence)) &&
        frame->sequence > session->earlier.totals_sequence) {
        sample_sum_tell_observer(&sum);
    }
    if (arrival->in_statistics) {
        add_to_tracks(arrival->series, &sum,
                      !frame_holds_startup(frame) && !session->model->embedded_history_bytes);
    }
    if (arrival->in_history && late) {
        amend_frame(arrival, &sum);
    } else if (arrival->in_history) {
        keep_frame(arrival, &sum, lost);
    }
    sample_sum_end(&sum);
}

/* Decides whether the frame is one of the series' own, and whether it is there already. */
static bool place_in_series(struct arrival *arrival, bool is_new, struct failure *failure)
{
    struct series *series = arrival->series;
    const struct frame *frame = arrival->frame;
    bool late = frame->flags & FRAME_LATE;
    if (!(frame->flags & (FRAME_AUTOMATIC | FRAME_UNFINISHED | FRAME_LATE))) {
        series_mark(series);
    }
    bool numbered =
        !(frame->flags & FRAME_UNFINISHED) && !((frame->flags & FRAME_AUTOMATIC) && series->marked);
    uint64_t *newest = late ? &series->late_sequence : &series->sequence;
    arrival->in_statistics = numbered && is_new && (!late || frame->number < series->received_end);
    arrival->in_history = numbered && frame->sequence > *newest;
    if (!late && ((arrival->in_statistics && frame->number < series->received_end) ||
                  (arrival->in_history && frame->number < series->history_end))) {
        return FAIL(failure,
                    "frame %" PRIu64 " comes after a frame with that number or a later one",
                    frame->number);
    }
    if (arrival->in_history) {
        *newest = frame->sequence;
    }
    if (numbered && !late) {
        raise_to(&series->frames, frame->number + 1);
    }
    if (numbered && !late && !arrival->in_history) {
        /* An older piece of a recording, which the archive can still reach. */
        series_note_in_overview(
            series, (struct frame_group){frame->number, frame->start_ns, frame->length_ns, 0});
    }
    if (!late && (is_new || arrival->in_history)) {
        periods_note_frame(series, arrival->parts, numbered);
    }
    if (arrival->in_totals && !late) {
        add_capped(&series->duration_ns, frame->length_ns);
    }
    return true;
}

bool ingest_frame(struct session *session, const struct message_parts *parts,
                  struct failure *failure)
{
    const struct frame *frame = parts->items;
    struct arrival arrival = {.session = session,
                              .series = session_series(session, frame->series),
                              .parts = parts,
                              .frame = frame,
                              .in_totals = frame->sequence > session->totals_sequence};
    bool is_new = frame->sequence > session->statistics_sequence;
    if (arrival.series && !place_in_series(&arrival, is_new, failure)) {
        return false;
    }
    if (arrival.in_totals || arrival.in_history || is_new) {
        apply(&arrival, is_new);
    }
    session->taking_digest = false;
    session->said_goodbye = session->said_goodbye && !arrival.in_totals;
    raise_to(&session->totals_sequence, frame->sequence);
    raise_to(&session->statistics_sequence, frame->sequence);
    return true;
}

bool ingest_timeline(struct session *session, const struct message_parts *parts,
                     struct failure *failure)
{
    (void)failure;
    const struct timeline *timeline = parts->items;
    const struct pool *pool = &session->model->frame_pool;
    struct series *series = session_series(session, timeline->series);
    struct kept_frame *frame = series ? find_exactly(series, timeline->number) : NULL;
    if (frame) {
        session->unkept += !kept_frame_set_timeline(frame, pool, parts);
        series_note_in_overview(series, (struct frame_group){frame->number, frame->start_ns,
                                                             frame->length_ns, frame->marks});
    }
    return true;
}
