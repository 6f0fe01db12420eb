/* One connection's way into a session: decodes its messages, and joins those that come in parts. */
#include "server/model/ingest/ingest.h"
#include "server/model/model.h"
#include "server/model/persist/digest.h"
#include "server/model/persist/head.h"
#include "server/model/store/call_lengths.h"
#include "server/model/store/capped.h"
#include "server/model/store/checks.h"
#include "server/model/store/definitions.h"
#include "server/model/store/node_totals.h"
#include "server/model/store/reclaim.h"
#include "server/model/store/slow_calls.h"

#include <string.h>

enum { SNAPSHOT_NODES_PER_BYTE = 8 };

struct feed {
    struct model *model;
    struct session *session; /* NULL once a newer feed has taken it */
    bool failed;
    uint32_t pending_type; /* of the parts that wait for their last, or 0 */
    struct buffer pending;
    struct bytes running_frame;     /* the last such message, until a frame makes it stale */
    uint64_t bytes, snapshot_nodes; /* so far */
};

/* A kind of message that can come in parts. Each starts with its flags. */
struct joined_kind {
    uint32_t type;
    const struct schema *schema;
    bool (*check)(const struct session *session, const struct message_parts *parts,
                  struct failure *failure);
    bool (*apply)(struct session *session, const struct message_parts *parts,
                  struct failure *failure);
};

static const struct joined_kind JOINED_KINDS[] = {
    {MESSAGE_FRAME, &frame_schema, check_frame, ingest_frame},
    {MESSAGE_SNAPSHOT, &snapshot_schema, check_snapshot, ingest_snapshot},
    {MESSAGE_TIMELINE, &timeline_schema, check_timeline, ingest_timeline},
    {MESSAGE_DIGEST_FRAME, &frame_digest_schema, digest_check_frame, digest_take_frame},
};

union any_message {
    uint32_t flags;
    struct frame frame;
    struct snapshot snapshot;
    struct timeline timeline;
    struct frame_digest digest;
    struct zone_definition zone;
    struct channel_definition channel;
    struct node_definitions nodes;
    struct counter_definition counter;
    struct heartbeat heartbeat;
    struct goodbye goodbye;
};

static void drop_pending(struct feed *feed)
{
    pool_free(&feed->model->buffer_pool, feed->pending.data, feed->pending.capacity);
    feed->pending = (struct buffer){0};
    feed->pending_type = 0;
}

static void drop_running_frame(struct feed *feed)
{
    pool_free(&feed->model->buffer_pool, (void *)feed->running_frame.data,
              feed->running_frame.size);
    feed->running_frame = (struct bytes){0};
}

struct feed *feed_open(struct model *model, const struct hello *hello, struct failure *failure)
{
    if (!hello->session) {
        failure_set(failure, "the greeting has no session id");
        return NULL;
    }
    struct feed *feed = pool_take_zeroed(&model->buffer_pool, sizeof *feed);
    struct session *session = feed ? session_find(model, hello->session) : NULL;
    if (feed && !session) {
        session = session_create(model, hello);
        if (session) {
            reclaim_note_return(session);
        }
    }
    if (!session) {
        model->dropped_names |=
            model->merges ? session_name_bit(hello->name ? hello->name : "") : 0;
        pool_free(&model->buffer_pool, feed, sizeof *feed);
        failure_set(failure,
                    OUT_OF_MEMORY " for another session: live ones have used up the %zu MiB",
                    model->health.limit_bytes >> 20);
        return NULL;
    }
    if (session->merged_count) {
        pool_free(&model->buffer_pool, feed, sizeof *feed);
        failure_set(failure, "the session id is that of merged processes");
        return NULL;
    }
    if (session->feed) {
        session->feed->session = NULL;
        drop_pending(session->feed);
    }
    session_set_feed(session, feed);
    session->is_continued = false;
    feed->model = model;
    feed->session = session;
    reclaim_after_message(model);
    return feed;
}

uint64_t feed_last_sequence(const struct feed *feed)
{
    return feed->session ? feed->session->statistics_sequence : 0;
}

bool feed_write_head(const struct feed *feed, struct buffer *out)
{
    size_t size = out->size;
    feed->model->scratch.limit_bytes = 0;
    bool written = feed->session && head_write(feed->session, out) &&
                   head_write_worst_frames(feed->session, out);
    if (!written) {
        out->size = size;
    }
    reclaim_after_query(feed->model);
    return written;
}

static bool grow_pending(struct feed *feed, size_t capacity)
{
    const struct pool *pool = &feed->model->buffer_pool;
    struct buffer *pending = &feed->pending;
    char *data = pool->resize(pool->owner, pending->data, pending->capacity, capacity);
    if (data) {
        pending->data = data;
        pending->capacity = capacity;
    }
    return data != NULL;
}

static bool add_pending(struct feed *feed, uint32_t type, struct bytes message,
                        struct failure *failure)
{
    size_t needed = feed->pending.size + WIRE_LENGTH_BYTES + message.size;
    if (needed > feed->pending.capacity && (needed > feed->model->health.limit_bytes / 2 ||
                                            !grow_pending(feed, needed + needed / 8))) {
        return FAIL(failure, OUT_OF_MEMORY " for a message whose parts take over %zu bytes",
                    needed);
    }
    feed->pending_type = type;
    return wire_append(&feed->pending, message);
}

/* A snapshot can be as large as all the totals, so its parts are decoded only one at a time. */
static bool join_parts(struct feed *feed, const struct joined_kind *kind,
                       struct message_parts *parts, struct failure *failure)
{
    struct bytes encoded = buffer_bytes(&feed->pending);
    if (kind->type == MESSAGE_SNAPSHOT) {
        parts->encoded = encoded;
        parts->bare = false;
        return true;
    }
    return parts_decode(parts, encoded, kind->schema, &feed->model->scratch, failure) &&
           kind->check(feed->session, parts, failure);
}

/* A snapshot costs time for every node, however few it lists. */
static bool pay_for_snapshot(struct feed *feed, struct failure *failure)
{
    feed->snapshot_nodes += feed->session->nodes.count;
    return feed->snapshot_nodes <= 2 * MAX_NODES + feed->bytes * SNAPSHOT_NODES_PER_BYTE ||
           FAIL(failure, "too many snapshots that leave out most nodes");
}

/* Its earlier totals are among the merged ones, so a snapshot or a frame of them must not count. */
static bool counts_after_merge(struct session *session, uint32_t type, const void *message)
{
    if (type != MESSAGE_FRAME && type != MESSAGE_SNAPSHOT) {
        return true;
    }
    uint64_t sequence = type == MESSAGE_FRAME ? ((const struct frame *)message)->sequence
                                              : ((const struct snapshot *)message)->sequence;
    raise_to(&session->newest_sequence, sequence);
    bool counts = type == MESSAGE_FRAME && sequence > session->totals_sequence;
    session->frames_since_merge += counts;
    return counts;
}

static bool take_joined(struct feed *feed, const struct joined_kind *kind, struct bytes message,
                        struct receipt *receipt, struct failure *failure)
{
    struct arena *scratch = &feed->model->scratch;
    if (feed->pending_type && feed->pending_type != kind->type) {
        return FAIL(failure, "a message of type %u came before the last part of one of type %u",
                    kind->type, feed->pending_type);
    }
    union any_message value;
    struct message_parts parts = {&value, 1, message, true};
    if (!wire_decode(message, kind->schema, &value, scratch, failure) ||
        !kind->check(feed->session, &parts, failure)) {
        return false;
    }
    if (value.flags & STREAM_MORE) {
        return add_pending(feed, kind->type, message, failure);
    }
    if (feed->pending_type && !(add_pending(feed, kind->type, message, failure) &&
                                join_parts(feed, kind, &parts, failure))) {
        return false;
    }
    if (kind->type == MESSAGE_SNAPSHOT && !pay_for_snapshot(feed, failure)) {
        return false;
    }
    if (kind->type == MESSAGE_FRAME) {
        const struct frame *frame = parts.items;
        *receipt = (struct receipt){.ended_frame = true,
                                    .flags = frame->flags & ~(uint32_t)STREAM_MORE,
                                    .series = frame->series,
                                    .number = frame->number};
    }
    bool applied = (feed->session->was_merged &&
                    !counts_after_merge(feed->session, kind->type, parts.items)) ||
                   kind->apply(feed->session, &parts, failure);
    drop_pending(feed);
    return applied;
}

static bool take_single(struct session *session, uint32_t type, struct bytes message,
                        struct failure *failure)
{
    struct arena *scratch = &session->model->scratch;
    union any_message value;
    switch (type) {
    case 0:
        return FAIL(failure, "a message does not start with its type");
    case MESSAGE_ZONE:
        return wire_decode(message, &zone_definition_schema, &value, scratch, failure) &&
               session_define_zone(session, &value.zone, failure);
    case MESSAGE_CHANNEL:
        return wire_decode(message, &channel_definition_schema, &value, scratch, failure) &&
               session_define_channel(session, &value.channel, failure);
    case MESSAGE_NODES:
        return wire_decode(message, &node_definitions_schema, &value, scratch, failure) &&
               session_define_nodes(session, &value.nodes, failure);
    case MESSAGE_COUNTER:
        return wire_decode(message, &counter_definition_schema, &value, scratch, failure) &&
               session_define_counter(session, &value.counter, failure);
    case MESSAGE_HEARTBEAT:
        if (!wire_decode(message, &heartbeat_schema, &value, scratch, failure) ||
            !check_heartbeat(session, &value.heartbeat, failure)) {
            return false;
        }
        if (value.heartbeat.now_ns >= session->heartbeat_ns) {
            if (!session_keep_heartbeat(session, message)) {
                session->unkept++;
            }
            session->heartbeat_ns = value.heartbeat.now_ns;
        }
        return true;
    case MESSAGE_CALL_LENGTHS:
        return call_lengths_take(session, message, failure);
    case MESSAGE_SLOW_CALL:
        return slow_calls_take(session, message, failure);
    case MESSAGE_PIECE_END:
        session->is_continued = true;
        return true;
    case MESSAGE_GOODBYE:
        if (!wire_decode(message, &goodbye_schema, &value, scratch, failure) ||
            !check_size("time of a goodbye", value.goodbye.now_ns, failure)) {
            return false;
        }
        session->said_goodbye = true;
        session->goodbye_ns = value.goodbye.now_ns;
        return true;
    default:
        return session->was_merged || digest_take(session, type, message, failure);
    }
}

/* Without the memory for it, a crash loses a little more. */
static bool keep_running_frame(struct feed *feed, struct bytes message, struct failure *failure)
{
    struct running_frame running;
    drop_running_frame(feed);
    if (!wire_decode(message, &running_frame_schema, &running, &feed->model->scratch, failure)) {
        return false;
    }
    char *copy =
        feed->pending_type ? NULL : pool_take_zeroed(&feed->model->buffer_pool, message.size);
    if (copy) {
        feed->running_frame =
            (struct bytes){memcpy(copy, message.data, message.size), message.size};
    }
    return true;
}

static bool take_message(struct feed *feed, struct bytes message, struct receipt *receipt,
                         struct failure *failure)
{
    if (!feed->session) {
        return FAIL(failure, "a newer connection has taken over this session");
    }
    if (feed->failed) {
        return FAIL(failure, "an earlier message was refused");
    }
    if (message.size > MAX_MESSAGE_BYTES) {
        return FAIL(failure, "a message of %zu bytes is past the limit of %d", message.size,
                    MAX_MESSAGE_BYTES);
    }
    feed->bytes += message.size;
    uint32_t type = wire_type(message);
    if (type == MESSAGE_RUNNING_FRAME) {
        return keep_running_frame(feed, message, failure);
    }
    if (type == MESSAGE_FRAME || type == MESSAGE_SNAPSHOT || type == MESSAGE_GOODBYE) {
        drop_running_frame(feed);
    }
    for (size_t i = 0; i < sizeof JOINED_KINDS / sizeof *JOINED_KINDS; i++) {
        if (JOINED_KINDS[i].type == type) {
            return take_joined(feed, &JOINED_KINDS[i], message, receipt, failure);
        }
    }
    return take_single(feed->session, type, message, failure);
}

bool feed_message(struct feed *feed, struct bytes message, struct receipt *receipt,
                  struct failure *failure)
{
    struct receipt result = {0};
    feed->model->scratch.limit_bytes = feed->model->health.limit_bytes / 4 + 4 * MAX_MESSAGE_BYTES;
    feed->model->busy = true;
    feed->failed = !take_message(feed, message, &result, failure);
    result.whole = !feed->pending_type;
    if (feed->failed) {
        drop_pending(feed);
    } else {
        session_order_sparse_nodes(feed->session);
    }
    reclaim_after_message(feed->model);
    if (receipt) {
        *receipt = result;
    }
    return !feed->failed;
}

struct bytes feed_running_frame(const struct feed *feed)
{
    return feed->running_frame;
}

static bool is_unfinished(struct feed *feed, struct bytes message)
{
    struct frame frame;
    return wire_decode(message, &frame_schema, &frame, &feed->model->scratch, NULL) &&
           (frame.flags & FRAME_UNFINISHED);
}

/* If the program has only lost its connection, its next snapshot replaces what this adds. */
static void count_running_frame(struct feed *feed)
{
    struct session *session = feed->session;
    struct bytes kept = feed->running_frame;
    struct running_frame running;
    if (!session || session->was_merged || kept.size == 0 ||
        !wire_decode(kept, &running_frame_schema, &running, NULL, NULL)) {
        return;
    }
    uint64_t totals_sequence = session->totals_sequence;
    uint64_t statistics_sequence = session->statistics_sequence;
    feed->running_frame = (struct bytes){0};
    for (struct bytes message;
         wire_take_message(&running.messages, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY &&
         wire_type(message) == MESSAGE_FRAME && is_unfinished(feed, message);) {
        feed_message(feed, message, NULL, NULL);
    }
    struct period *periods = session->series.items[0]->unnumbered.periods;
    if (periods && periods->prev->extent.first > totals_sequence) {
        periods->prev->is_provisional = true;
    }
    feed->running_frame = kept;
    session->totals_sequence = totals_sequence;
    session->statistics_sequence = statistics_sequence;
}

void feed_close(struct feed *feed, bool cut)
{
    if (!feed) {
        return;
    }
    count_running_frame(feed);
    drop_running_frame(feed);
    if (feed->session) {
        feed->session->cut = cut;
        session_set_feed(feed->session, NULL);
    }
    drop_pending(feed);
    pool_free(&feed->model->buffer_pool, feed, sizeof *feed);
}
