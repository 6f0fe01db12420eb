#include "server/model/persist/digest.h"
#include "server/model/store/message_log.h"
#include "server/model/store/node_totals.h"

enum { CHUNK_BYTES = MAX_MESSAGE_BYTES / 4 };

/* A count that a digest brought in at the limit can have grown past what a reader takes. */
static uint64_t loadable(uint64_t count)
{
    return lesser(count, MAX_TIME_NS - 1);
}

static struct histogram_digest digest_histogram(const struct histogram *histogram,
                                                struct bin_count *bins)
{
    struct histogram_digest digest = {loadable(histogram->count),
                                      histogram->count ? ~histogram->inverse_min : 0,
                                      histogram->max,
                                      histogram->sum,
                                      histogram->square_sum,
                                      {bins, 0}};
    for (uint32_t bin = histogram_next_bin(histogram, 0); bin < HISTOGRAM_BINS;
         bin = histogram_next_bin(histogram, bin + 1)) {
        bins[digest.bins.count++] =
            (struct bin_count){bin, loadable(histogram_bin_count(histogram, bin))};
    }
    return digest;
}

/* Returns whether any of them is above 0. */
static bool read_averages(const struct decay *decay, uint32_t epoch, const struct smoothed *values,
                          size_t count, double *out)
{
    bool any = false;
    for (size_t i = 0; i < count * SPEEDS; i++) {
        out[i] = values[i / SPEEDS].at[i % SPEEDS] * decay_scale(decay, epoch, i % SPEEDS);
        any = any || out[i] > 0;
    }
    return any;
}

static bool write_series(const struct series *series, struct bin_count *bins, struct buffer *out)
{
    const struct decay *decay = &series->decay;
    uint64_t recent_ns[RECENT_FRAMES];
    size_t recent_count = lesser(series->recent.count, RECENT_FRAMES);
    for (size_t i = 0; i < recent_count; i++) {
        recent_ns[i] =
            series->recent.length_ns[(series->recent.count - recent_count + i) % RECENT_FRAMES];
    }
    double reals[2 * BASIC_QUANTITIES * SPEEDS];
    read_averages(decay, series->length_epoch, &series->smoothed_length, 1, reals);
    read_averages(decay, decay->epoch, &decay->weight, 1, reals + SPEEDS);
    struct series_digest digest = {series->id,
                                   !series->marked,
                                   series->received_end,
                                   loadable(series->received),
                                   loadable(series->lost),
                                   loadable(series->hitches),
                                   digest_histogram(&series->length_ns, bins),
                                   {recent_ns, recent_count},
                                   {reals, 2 * SPEEDS}};
    bool written = wire_encode(out, MESSAGE_DIGEST_SERIES, &series_digest_schema, &digest);
    for (uint32_t i = 0; written && i < series->tracks.count; i++) {
        struct track *track = &series->tracks.items[i];
        read_averages(decay, track->epoch, track->smoothed, 2 * BASIC_QUANTITIES, reals);
        struct zone_digest zone = {series->id,
                                   track->zone,
                                   {track->sums, 2 * BASIC_QUANTITIES},
                                   {reals, 2 * BASIC_QUANTITIES * SPEEDS},
                                   digest_histogram(&series->hier_ns.items[i], bins)};
        written = wire_encode(out, MESSAGE_DIGEST_ZONE, &zone_digest_schema, &zone);
    }
    return written;
}

static bool write_nodes(const struct session *session, struct buffer *out)
{
    struct arena *scratch = &session->model->scratch;
    size_t room = lesser(session->nodes.count, NODES_IN_A_DIGEST);
    struct nodes_digest digest = {
        .nodes.items = arena_array(scratch, room, sizeof(uint64_t)),
        .smoothed.items = arena_array(scratch, room, NODE_FIRST_SPARSE * sizeof(struct smoothed)),
        .sparse_measures = SPARSE_MEASURES,
        .further.items = arena_array(scratch, room, SPARSE_MEASURES * sizeof(struct smoothed))};
    if (!digest.nodes.items || !digest.smoothed.items || !digest.further.items) {
        return false;
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        const struct call_node *node = &session->nodes.items[i];
        const struct decay *decay = &session_series_of(session, i)->decay;
        static const struct sparse_node NONE;
        const struct sparse_node *sparse = node->sparse ? session_sparse_node(session, i) : &NONE;
        bool ran = read_averages(decay, node->epoch, node->smoothed, NODE_FIRST_SPARSE,
                                 digest.smoothed.items + digest.smoothed.count);
        if (read_averages(decay, sparse->epoch, sparse->smoothed, SPARSE_MEASURES,
                          digest.further.items + digest.further.count) ||
            ran) {
            digest.nodes.items[digest.nodes.count++] = i;
            digest.smoothed.count += NODE_FIRST_SPARSE * SPEEDS;
            digest.further.count += SPARSE_MEASURES * SPEEDS;
        }
        if (digest.nodes.count == room || i + 1 == session->nodes.count) {
            if (!wire_encode(out, MESSAGE_DIGEST_NODES, &nodes_digest_schema, &digest)) {
                return false;
            }
            digest.nodes.count = digest.smoothed.count = digest.further.count = 0;
        }
    }
    return true;
}

bool digest_write(const struct session *session, struct buffer *out)
{
    const struct defined *defined = &session->defined;
    struct digest digest = {session->statistics_sequence,
                            defined->zones,
                            defined->channels,
                            defined->nodes,
                            defined->counters,
                            loadable(session->unkept)};
    struct bin_count *bins = arena_array(&session->model->scratch, HISTOGRAM_BINS, sizeof *bins);
    bool written = bins && wire_encode(out, MESSAGE_DIGEST, &digest_schema, &digest);
    for (uint32_t i = 0; written && i < session->series.count; i++) {
        written = write_series(session->series.items[i], bins, out);
    }
    for (uint32_t age = session->messages.count; written && age--;) {
        const struct logged_message *logged = session_message_at(session, age);
        struct message_digest message = {logged->series, logged->channel, logged->frame,
                                         logged->time_ns, logged->text};
        written = wire_encode(out, MESSAGE_DIGEST_MESSAGE, &message_digest_schema, &message);
    }
    return written && write_nodes(session, out);
}

static struct bytes take_chunk(struct bytes *rest)
{
    struct bytes chunk = {rest->data, lesser(rest->size, CHUNK_BYTES)};
    if (chunk.size) {
        *rest = (struct bytes){rest->data + chunk.size, rest->size - chunk.size};
    }
    return chunk;
}

bool digest_write_frame(const struct kept_frame *frame, struct buffer *out)
{
    struct bytes messages = frame->messages;
    struct bytes timeline = frame->timeline;
    while (messages.size || timeline.size) {
        struct frame_digest part = {0, frame->marks, frame->lost_before, take_chunk(&messages),
                                    take_chunk(&timeline)};
        part.flags = messages.size || timeline.size ? STREAM_MORE : 0;
        if (!wire_encode(out, MESSAGE_DIGEST_FRAME, &frame_digest_schema, &part)) {
            return false;
        }
    }
    return true;
}
