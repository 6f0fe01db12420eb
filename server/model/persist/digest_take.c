#include "server/model/persist/digest.h"
#include "server/model/store/checks.h"
#include "server/model/store/message_log.h"
#include "server/model/store/sample_sum.h"

/* Above any sum of squared times, and far enough from infinity to be scaled and added. */
static const double LARGEST_REAL = 1e60;

static bool check_reals(const double *reals, size_t count, size_t expected, double largest,
                        struct failure *failure)
{
    if (count != expected) {
        return FAIL(failure, "a digest has %zu numbers where %zu belong", count, expected);
    }
    for (size_t i = 0; i < count; i++) {
        if (!(reals[i] >= 0 && reals[i] <= largest)) {
            return FAIL(failure, "a digest has an absurd number");
        }
    }
    return true;
}

static bool take_histogram(struct session *session, struct histogram *histogram,
                           const struct histogram_digest *digest, struct failure *failure)
{
    const struct pool *pool = &session->pool;
    const double sums[] = {digest->sum, digest->square_sum};
    if (!check_size("number of frames", digest->count, failure) ||
        !check_size("time", digest->max, failure) ||
        !check_reals(sums, 2, 2, LARGEST_REAL, failure)) {
        return false;
    }
    histogram_free(histogram, pool);
    *histogram = (struct histogram){.count = digest->count,
                                    .max = digest->max,
                                    .inverse_min = digest->count ? ~digest->min : 0,
                                    .sum = digest->sum,
                                    .square_sum = digest->square_sum};
    for (size_t i = 0; i < digest->bins.count; i++) {
        struct bin_count bin = digest->bins.items[i];
        if (bin.bin >= HISTOGRAM_BINS || bin.count > MAX_TIME_NS) {
            return FAIL(failure, "a digest has an absurd histogram");
        }
        session->unkept += !histogram_add_to_bin(histogram, pool, (uint32_t)bin.bin, bin.count);
    }
    return true;
}

static bool take_start(struct session *session, const struct digest *digest,
                       struct failure *failure)
{
    if (digest->zones > MAX_ZONES || digest->channels > MAX_CHANNELS || digest->nodes > MAX_NODES ||
        digest->counters > MAX_COUNTERS) {
        return FAIL(failure, "a digest has more definitions than the limits allow");
    }
    if (!check_size("sequence number", digest->sequence, failure) ||
        !check_size("count", digest->unkept, failure)) {
        return false;
    }
    const uint32_t counts[] = {digest->zones, digest->channels, digest->nodes, digest->counters};
    struct defined *defined = &session->defined;
    uint32_t *const known[] = {&defined->zones, &defined->channels, &defined->nodes,
                               &defined->counters};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        if (counts[i] > *known[i]) {
            *known[i] = counts[i];
            session->full = true;
        }
    }
    session->taking_digest = digest->sequence > session->statistics_sequence;
    if (session->taking_digest) {
        session->statistics_sequence = digest->sequence;
        raise_to(&session->unkept, digest->unkept);
        session_forget_messages(session);
    }
    return true;
}

static bool take_series(struct session *session, const struct series_digest *digest,
                        struct failure *failure)
{
    const double *reals = digest->smoothing.items;
    if (!check_series(session, digest->series, failure) ||
        !check_size("number of frames", digest->received | digest->lost | digest->hitches,
                    failure) ||
        !check_frame_count(digest->end, failure) ||
        !check_reals(reals, digest->smoothing.count, 2 * SPEEDS, LARGEST_REAL, failure) ||
        !check_reals(reals + SPEEDS, SPEEDS, SPEEDS, 2, failure)) {
        return false;
    }
    struct series *series = session_series(session, digest->series);
    if (!series) {
        return true;
    }
    if (!digest->automatic) {
        series_mark(series);
    }
    series_forget_statistics(series);
    series->received_end = digest->end;
    series->received = series->decay.frames = digest->received;
    series->lost = digest->lost;
    series->hitches = digest->hitches;
    series->length_epoch = series->decay.epoch;
    memcpy(&series->smoothed_length, reals, sizeof(struct smoothed));
    memcpy(&series->decay.weight, reals + SPEEDS, sizeof(struct smoothed));
    for (size_t i = 0; i < digest->recent_ns.count; i++) {
        series->recent.length_ns[series->recent.count++ % RECENT_FRAMES] =
            lesser(digest->recent_ns.items[i], MAX_TIME_NS);
    }
    return take_histogram(session, &series->length_ns, &digest->length_ns, failure);
}

static bool take_zone(struct session *session, const struct zone_digest *digest,
                      struct failure *failure)
{
    if (!check_series(session, digest->series, failure) ||
        (digest->zone > OVERFLOW_ZONE &&
         !check_known("zone", digest->zone - 1, session->defined.zones, failure)) ||
        !check_reals(digest->sums.items, digest->sums.count, 2 * BASIC_QUANTITIES, LARGEST_REAL,
                     failure) ||
        !check_reals(digest->smoothed.items, digest->smoothed.count, 2 * BASIC_QUANTITIES * SPEEDS,
                     LARGEST_REAL, failure)) {
        return false;
    }
    struct series *series = session_series(session, digest->series);
    uint32_t position = series && digest->zone < session->zones.count
                            ? series_track(series, session->zones.items[digest->zone].first)
                            : NOWHERE;
    if (position == NOWHERE) {
        session->unkept++;
        return true;
    }
    struct track *track = &series->tracks.items[position];
    track->epoch = series->decay.epoch;
    memcpy(track->sums, digest->sums.items, sizeof track->sums);
    memcpy(track->smoothed, digest->smoothed.items, sizeof track->smoothed);
    return take_histogram(session, &series->hier_ns.items[position], &digest->hier_ns, failure);
}

static void take_sparse_averages(struct session *session, uint32_t position,
                                 const struct nodes_digest *digest, size_t index)
{
    struct smoothed averages[SPARSE_MEASURES] = {0};
    bool any = session_sparse_node(session, position);
    for (size_t i = 0; i < lesser(digest->sparse_measures, SPARSE_MEASURES); i++) {
        memcpy(&averages[i], digest->further.items + (index * digest->sparse_measures + i) * SPEEDS,
               sizeof *averages);
        any |= averages[i].at[SPEEDS - 1] > 0;
    }
    struct sparse_node *sparse = any ? session_add_sparse_node(session, position) : NULL;
    if (sparse) {
        sparse->epoch = session->nodes.items[position].epoch;
        memcpy(sparse->smoothed, averages, sizeof averages);
    }
}

static bool take_nodes(struct session *session, const struct nodes_digest *digest,
                       struct failure *failure)
{
    if (!check_reals(digest->smoothed.items, digest->smoothed.count,
                     digest->nodes.count * NODE_FIRST_SPARSE * SPEEDS, LARGEST_REAL, failure) ||
        !check_reals(digest->further.items, digest->further.count,
                     digest->nodes.count * digest->sparse_measures * SPEEDS, LARGEST_REAL,
                     failure)) {
        return false;
    }
    for (size_t i = 0; i < digest->nodes.count; i++) {
        uint64_t id = digest->nodes.items[i];
        if (id && !check_known("node", id, session->defined.nodes, failure)) {
            return false;
        }
        if (id < session->nodes.count) {
            struct call_node *node = &session->nodes.items[id];
            node->epoch = session_series_of(session, (uint32_t)id)->decay.epoch;
            memcpy(node->smoothed, digest->smoothed.items + i * NODE_FIRST_SPARSE * SPEEDS,
                   sizeof node->smoothed);
            take_sparse_averages(session, (uint32_t)id, digest, i);
        }
    }
    return true;
}

static bool take_logged(struct session *session, const struct message_digest *digest,
                        struct failure *failure)
{
    if (!check_size("time of a message", digest->time_ns, failure)) {
        return false;
    }
    session_log_message(session,
                        (struct logged_message){digest->series, digest->channel, digest->frame,
                                                digest->time_ns, digest->text});
    return true;
}

bool digest_take(struct session *session, uint32_t type, struct bytes message,
                 struct failure *failure)
{
    struct arena *scratch = &session->model->scratch;
    union {
        struct digest start;
        struct series_digest series;
        struct zone_digest zone;
        struct nodes_digest nodes;
        struct message_digest message;
    } value;
    if (type != MESSAGE_DIGEST && !session->taking_digest) {
        return true;
    }
    switch (type) {
    case MESSAGE_DIGEST:
        return wire_decode(message, &digest_schema, &value, scratch, failure) &&
               take_start(session, &value.start, failure);
    case MESSAGE_DIGEST_SERIES:
        return wire_decode(message, &series_digest_schema, &value, scratch, failure) &&
               take_series(session, &value.series, failure);
    case MESSAGE_DIGEST_ZONE:
        return wire_decode(message, &zone_digest_schema, &value, scratch, failure) &&
               take_zone(session, &value.zone, failure);
    case MESSAGE_DIGEST_NODES:
        return wire_decode(message, &nodes_digest_schema, &value, scratch, failure) &&
               take_nodes(session, &value.nodes, failure);
    case MESSAGE_DIGEST_MESSAGE:
        return wire_decode(message, &message_digest_schema, &value, scratch, failure) &&
               take_logged(session, &value.message, failure);
    default:
        return true;
    }
}

bool digest_check_frame(const struct session *session, const struct message_parts *parts,
                        struct failure *failure)
{
    (void)session;
    const struct frame_digest *first = parts->items;
    return check_frame_number(first->lost_before, failure);
}

static bool join_chunks(const struct message_parts *parts, bool of_timeline, struct arena *arena,
                        struct bytes *joined)
{
    const struct frame_digest *chunks = parts->items;
    struct buffer room = {0};
    for (size_t i = 0; i < parts->count; i++) {
        room.capacity += (of_timeline ? chunks[i].timeline : chunks[i].frame).size;
    }
    room.data = arena_array(arena, room.capacity, 1);
    for (size_t i = 0; room.data && i < parts->count; i++) {
        struct bytes chunk = of_timeline ? chunks[i].timeline : chunks[i].frame;
        buffer_append(&room, chunk.data, chunk.size);
    }
    *joined = buffer_bytes(&room);
    return room.data != NULL;
}

/* They are saved again as they are, where a reader goes by their type. */
static bool check_types(struct bytes encoded, uint32_t type, struct failure *failure)
{
    struct bytes message;
    while (wire_take_message(&encoded, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY) {
        if (wire_type(message) != type) {
            return FAIL(failure, "a saved frame holds a message of type %u, not %u",
                        wire_type(message), type);
        }
    }
    return true;
}

/* It must be what a program could have sent: a whole frame, and then whole late messages for it. */
static bool decode_frame(const struct session *session, struct bytes encoded,
                         struct message_parts *frame, struct failure *failure)
{
    if (!check_types(encoded, MESSAGE_FRAME, failure) ||
        !parts_decode(frame, encoded, &frame_schema, &session->model->scratch, failure)) {
        return false;
    }
    struct frame *const first = frame->items, *const end = first + frame->count;
    for (struct frame *start = first, *part = first; part < end; part++) {
        if ((part->flags & STREAM_MORE) && part + 1 < end) {
            continue;
        }
        bool is_late = start->flags & FRAME_LATE;
        if ((part->flags & STREAM_MORE) || is_late != (start != first) ||
            start->series != first->series || start->number != first->number) {
            return FAIL(failure, "a saved frame's messages are not those of one whole frame");
        }
        if (!check_frame(
                session,
                &(struct message_parts){.items = start, .count = (size_t)(part + 1 - start)},
                failure)) {
            return false;
        }
        start = part + 1;
    }
    return true;
}

static bool decode_timeline(const struct session *session, struct bytes encoded,
                            struct message_parts *timeline, struct failure *failure)
{
    if (!check_types(encoded, MESSAGE_TIMELINE, failure) ||
        !parts_decode(timeline, encoded, &timeline_schema, &session->model->scratch, failure)) {
        return false;
    }
    const struct timeline *last = (const struct timeline *)timeline->items + timeline->count - 1;
    return (!(last->flags & STREAM_MORE) ||
            FAIL(failure, "a saved timeline lacks its last part")) &&
           check_timeline(session, timeline, failure);
}

bool digest_take_frame(struct session *session, const struct message_parts *parts,
                       struct failure *failure)
{
    struct arena *scratch = &session->model->scratch;
    const struct pool *pool = &session->model->frame_pool;
    struct bytes messages;
    struct bytes spans;
    if (!session->taking_digest) {
        return true;
    }
    if (!join_chunks(parts, false, scratch, &messages) ||
        !join_chunks(parts, true, scratch, &spans)) {
        session->unkept++;
        return true;
    }
    struct message_parts frame;
    struct message_parts timeline;
    if (!decode_frame(session, messages, &frame, failure) ||
        (spans.size && !decode_timeline(session, spans, &timeline, failure))) {
        return false;
    }
    struct series *series = session_series(session, ((struct frame *)frame.items)->series);
    struct sample_sum sum = sample_sum_of_frame(session, &frame);
    struct kept_frame *kept = series ? kept_frame_create(pool, &frame, &sum) : NULL;
    sample_sum_end(&sum);
    if (!kept) {
        session->unkept++;
        return true;
    }
    const struct frame_digest *first = parts->items;
    kept->marks |= first->marks & (MARK_HITCH | MARK_GAP);
    kept->lost_before = first->lost_before;
    session->unkept += spans.size && !kept_frame_set_timeline(kept, pool, &timeline);
    series_rank_frame(series, kept, true);
    kept_frame_release(kept, pool);
    return true;
}
