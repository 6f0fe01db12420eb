#include "server/recording/recorder.h"

#include "protocol/bounds.h"
#include "server/recording/writer.h"

#include <stdlib.h>
#include <time.h>

enum {
    /* The pieces being written stay within this fraction of the limit, so that deleting finished
     * ones always makes room, and each deletion takes only a little of the past. */
    OPEN_PIECES_DIVISOR = 8,
    RETRY_AFTER_MS = 1000,
    SHORT_BYTES = 64,
};

struct recorder {
    struct writer *writer;
    struct piece *shared_piece; /* where all tracks go to one file */
    uint64_t max_bytes;
    size_t queue_bytes;
    size_t pending_bytes; /* of all tracks */
    size_t track_count;
    uint64_t interruptions;
};

struct track {
    struct recorder *recorder;
    const struct feed *feed;
    struct piece_label label;
    struct buffer hello;

    struct piece *piece; /* NULL before the first bytes of each */
    uint64_t head_bytes;
    uint64_t body_bytes;

    struct buffer pending;
    size_t whole_bytes; /* the front of `pending` that leaves nothing half written */
    bool feed_is_whole;
    bool interrupted; /* messages were left out, so only a new head can follow */
    uint64_t retry_at_ms;
};

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

struct recorder *recorder_open(const struct recorder_options *options, struct failure *failure)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        failure_set(failure, "out of memory");
        return NULL;
    }
    recorder->max_bytes = options->max_bytes;
    recorder->queue_bytes = options->queue_bytes;
    if (!options->directory) {
        recorder->shared_piece = piece_open_path(options->file, failure);
    }
    if (options->directory || recorder->shared_piece) {
        recorder->writer = writer_open(options->directory, options->max_bytes, failure);
    }
    if (!recorder->writer) {
        if (recorder->shared_piece) {
            piece_finish(recorder->shared_piece, NULL, NULL);
        }
        free(recorder);
        return NULL;
    }
    return recorder;
}

bool recorder_close(struct recorder *recorder, struct failure *failure)
{
    if (recorder->shared_piece) {
        writer_finish(recorder->writer, recorder->shared_piece);
    }
    bool untroubled = writer_close(recorder->writer, failure);
    free(recorder);
    return untroubled;
}

bool recorder_take_trouble(struct recorder *recorder, struct failure *trouble)
{
    return writer_take_trouble(recorder->writer, trouble);
}

struct recorder_health recorder_health(struct recorder *recorder)
{
    return (struct recorder_health){writer_written_bytes(recorder->writer),
                                    recorder->interruptions};
}

static size_t waiting_bytes(const struct recorder *recorder)
{
    return recorder->pending_bytes + writer_queued_bytes(recorder->writer);
}

struct track *track_begin(struct recorder *recorder, const struct feed *feed,
                          const struct hello *hello)
{
    struct track *track = calloc(1, sizeof *track);
    struct hello without_token = *hello;
    without_token.token = "";
    if (!track || !wire_encode(&track->hello, MESSAGE_HELLO, &hello_schema, &without_token)) {
        free(track);
        return NULL;
    }
    track->recorder = recorder;
    track->feed = feed;
    track->label = piece_label(hello->name, hello->pid);
    track->feed_is_whole = true;
    recorder->track_count++;
    return track;
}

static void leave_piece(struct track *track)
{
    if (track->piece && track->piece->speaker == track) {
        track->piece->speaker = NULL;
    }
    if (track->piece && track->piece != track->recorder->shared_piece) {
        writer_finish(track->recorder->writer, track->piece);
    }
    track->piece = NULL;
    track->head_bytes = track->body_bytes = 0;
}

/* `cause` is NULL where the writer has told of it already. */
static void interrupt(struct track *track, const char *cause)
{
    if (cause) {
        struct failure trouble;
        failure_set(&trouble, "the recording of %s misses some frames: %s", track->label.text,
                    cause);
        writer_note_trouble(track->recorder->writer, &trouble);
    }
    track->recorder->interruptions++;
    track->recorder->pending_bytes -= track->pending.size;
    buffer_release(&track->pending);
    track->whole_bytes = 0;
    track->interrupted = true;
    track->retry_at_ms = now_ms() + RETRY_AFTER_MS;
    leave_piece(track);
}

/* Queues `messages`, after the magic word and the hello wherever the file needs them. */
static bool submit(struct track *track, struct bytes messages)
{
    struct recorder *recorder = track->recorder;
    if (!track->piece) {
        track->piece = recorder->shared_piece ? recorder->shared_piece : piece_new(&track->label);
    }
    struct piece *piece = track->piece;
    if (!piece) {
        return false;
    }
    const struct bytes parts[] = {
        {WIRE_MAGIC, piece->begun ? 0 : WIRE_MAGIC_BYTES},
        {track->hello.data, piece->speaker == track ? 0 : track->hello.size},
        messages,
    };
    if (!writer_submit(recorder->writer, piece, parts, sizeof parts / sizeof parts[0])) {
        return false;
    }
    piece->begun = true;
    piece->speaker = track;
    return true;
}

void track_flush(struct track *track)
{
    if (track->whole_bytes == 0) {
        return;
    }
    if (!submit(track, (struct bytes){track->pending.data, track->whole_bytes})) {
        interrupt(track, "out of memory");
        return;
    }
    track->recorder->pending_bytes -= track->whole_bytes;
    buffer_drop_front(&track->pending, track->whole_bytes);
    track->whole_bytes = 0;
    if (track->pending.size == 0) {
        buffer_release(&track->pending);
    }
}

/* Goes on from the session's present state, which takes the place of all that came before. */
static void start_afresh(struct track *track)
{
    track_flush(track);
    leave_piece(track);

    struct buffer head = {0};
    bool written = feed_write_head(track->feed, &head);
    struct bytes rest = buffer_bytes(&head);
    struct bytes hello;
    if (written && wire_take_magic(&rest, NULL) == WIRE_READY &&
        wire_take_message(&rest, MAX_GREETING_BYTES, &hello, NULL) == WIRE_READY &&
        submit(track, rest)) {
        track->interrupted = false;
        track->head_bytes = head.size;
    } else {
        interrupt(track, "out of memory");
    }
    buffer_release(&head);
}

static bool is_due_for_rotation(const struct track *track)
{
    const struct recorder *recorder = track->recorder;
    /* A piece holds at least as much news as head, or a large session would write only heads. */
    return recorder->max_bytes != 0 && track->body_bytes > track->head_bytes &&
           track->body_bytes > recorder->max_bytes / OPEN_PIECES_DIVISOR / recorder->track_count;
}

static bool queue_has_room(const struct recorder *recorder)
{
    return waiting_bytes(recorder) < recorder->queue_bytes / 2;
}

void track_before_message(struct track *track, uint32_t type)
{
    if (track->piece && piece_has_failed(track->piece)) {
        interrupt(track, NULL);
    }
    /* Never between a frame and its timeline, or amid the definitions that start a connection. */
    bool can_start = type == MESSAGE_FRAME || type == MESSAGE_HEARTBEAT || type == MESSAGE_GOODBYE;
    if (!can_start || !track->feed_is_whole) {
        return;
    }
    bool is_last = type == MESSAGE_GOODBYE;
    bool is_due = track->interrupted ? is_last || now_ms() >= track->retry_at_ms
                                     : !is_last && is_due_for_rotation(track);
    /* A last head may overdraw the queue, as it is the only chance for exact totals. */
    if (is_due && (is_last ? waiting_bytes(track->recorder) < 2 * track->recorder->queue_bytes
                           : queue_has_room(track->recorder))) {
        start_afresh(track);
    }
}

void track_after_message(struct track *track, struct bytes message, const struct receipt *receipt)
{
    struct recorder *recorder = track->recorder;
    track->feed_is_whole = receipt->whole;
    if (track->interrupted) {
        return;
    }
    size_t size = WIRE_LENGTH_BYTES + message.size;
    /* The head does not count, as it can be larger than the whole queue. */
    bool fits = waiting_bytes(recorder) + size <= recorder->queue_bytes + track->head_bytes ||
                (track->piece && wire_type(message) == MESSAGE_GOODBYE && size < SHORT_BYTES);
    if (!fits || !wire_append(&track->pending, message)) {
        track_flush(track);
        interrupt(track, fits ? "out of memory" : "the disk is too slow");
        return;
    }
    recorder->pending_bytes += size;
    track->body_bytes += size;
    if (receipt->whole) {
        track->whole_bytes = track->pending.size;
    }
}

void track_end(struct track *track)
{
    if (track->interrupted && track->feed_is_whole && queue_has_room(track->recorder)) {
        start_afresh(track);
    }
    track_flush(track);
    leave_piece(track);
    track->recorder->pending_bytes -= track->pending.size;
    track->recorder->track_count--;
    buffer_release(&track->pending);
    buffer_release(&track->hello);
    free(track);
}
