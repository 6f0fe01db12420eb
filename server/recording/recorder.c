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
    struct piece *shared_piece; /* where all tapes go to one file */
    uint64_t max_bytes;
    size_t queue_bytes;
    size_t pending_bytes; /* of all tapes */
    size_t tape_count;
    uint64_t interruptions;
    bool has_loss;
};

struct tape {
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

const char *recorder_other_path(const struct recorder *recorder)
{
    const struct piece *piece = recorder->shared_piece;
    return piece && recording_file_is_displaced(piece->named) ? piece->named->numbered : NULL;
}

void recorder_note_loss(struct recorder *recorder)
{
    recorder->has_loss = true;
}

bool recorder_close(struct recorder *recorder, struct failure *failure)
{
    if (recorder->shared_piece && recorder->shared_piece->begun && recorder->has_loss) {
        static const char loss[] = WIRE_BARE_MESSAGE(MESSAGE_LOSS);
        const struct bytes part = {loss, sizeof loss};
        if (!writer_submit(recorder->writer, recorder->shared_piece, &part, 1)) {
            struct failure trouble;
            failure_set(&trouble, OUT_OF_MEMORY);
            writer_note_trouble(recorder->writer, &trouble);
        }
    }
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

struct tape *tape_begin(struct recorder *recorder, const struct feed *feed,
                        const struct hello *hello)
{
    struct tape *tape = calloc(1, sizeof *tape);
    struct hello without_token = *hello;
    without_token.token = "";
    if (!tape || !wire_encode(&tape->hello, MESSAGE_HELLO, &hello_schema, &without_token)) {
        free(tape);
        return NULL;
    }
    tape->recorder = recorder;
    tape->feed = feed;
    tape->label = piece_label(hello->name, hello->pid);
    tape->feed_is_whole = true;
    recorder->tape_count++;
    return tape;
}

static void leave_piece(struct tape *tape)
{
    if (tape->piece && tape->piece->speaker == tape) {
        tape->piece->speaker = NULL;
    }
    if (tape->piece && tape->piece != tape->recorder->shared_piece) {
        writer_finish(tape->recorder->writer, tape->piece);
    }
    tape->piece = NULL;
    tape->head_bytes = tape->body_bytes = 0;
}

/* `cause` is NULL where the writer has told of it already. */
static void interrupt(struct tape *tape, const char *cause)
{
    if (cause) {
        struct failure trouble;
        failure_set(&trouble, "the recording of %s misses some frames: %s", tape->label.text,
                    cause);
        writer_note_trouble(tape->recorder->writer, &trouble);
    }
    tape->recorder->interruptions++;
    tape->recorder->pending_bytes -= tape->pending.size;
    buffer_release(&tape->pending);
    tape->whole_bytes = 0;
    tape->interrupted = true;
    tape->retry_at_ms = now_ms() + RETRY_AFTER_MS;
    leave_piece(tape);
}

/* Queues `messages`, after the magic word and the hello wherever the file needs them. */
static bool submit(struct tape *tape, struct bytes messages)
{
    struct recorder *recorder = tape->recorder;
    if (!tape->piece) {
        tape->piece = recorder->shared_piece ? recorder->shared_piece : piece_new(&tape->label);
    }
    struct piece *piece = tape->piece;
    if (!piece) {
        return false;
    }
    const struct bytes parts[] = {
        {WIRE_MAGIC, piece->begun ? 0 : WIRE_MAGIC_BYTES},
        {tape->hello.data, piece->speaker == tape ? 0 : tape->hello.size},
        messages,
    };
    if (!writer_submit(recorder->writer, piece, parts, sizeof parts / sizeof parts[0])) {
        return false;
    }
    piece->begun = true;
    piece->speaker = tape;
    return true;
}

void tape_flush(struct tape *tape)
{
    if (tape->whole_bytes == 0) {
        return;
    }
    if (!submit(tape, (struct bytes){tape->pending.data, tape->whole_bytes})) {
        interrupt(tape, "out of memory");
        return;
    }
    tape->recorder->pending_bytes -= tape->whole_bytes;
    buffer_drop_front(&tape->pending, tape->whole_bytes);
    tape->whole_bytes = 0;
    if (tape->pending.size == 0) {
        buffer_release(&tape->pending);
    }
}

static uint64_t piece_bytes(const struct recorder *recorder)
{
    return recorder->max_bytes / OPEN_PIECES_DIVISOR / recorder->tape_count;
}

/* The slowest calls and the worst frames end a head. They can be far larger than a piece. */
static struct bytes fit_head(const struct recorder *recorder, struct bytes head)
{
    if (recorder->max_bytes == 0 || head.size <= piece_bytes(recorder) / 2) {
        return head;
    }
    struct bytes rest = head;
    struct bytes message;
    size_t size = 0;
    while (wire_take_message(&rest, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY &&
           wire_type(message) != MESSAGE_DIGEST_FRAME &&
           (wire_type(message) != MESSAGE_SLOW_CALL || size <= piece_bytes(recorder) / 2)) {
        size = head.size - rest.size;
    }
    return (struct bytes){head.data, size};
}

/* Goes on from the session's present state, which takes the place of all that came before. */
static void start_afresh(struct tape *tape)
{
    static const char piece_end[] = WIRE_BARE_MESSAGE(MESSAGE_PIECE_END);
    tape_flush(tape);
    if (tape->piece) {
        submit(tape, (struct bytes){piece_end, sizeof piece_end});
    }
    leave_piece(tape);

    struct buffer head = {0};
    bool written = feed_write_head(tape->feed, &head);
    struct bytes rest = buffer_bytes(&head);
    struct bytes hello;
    written = written && wire_take_magic(&rest, NULL) == WIRE_READY &&
              wire_take_message(&rest, MAX_GREETING_BYTES, &hello, NULL) == WIRE_READY;
    rest = fit_head(tape->recorder, rest);
    if (written && submit(tape, rest)) {
        tape->interrupted = false;
        tape->head_bytes = rest.size;
    } else {
        interrupt(tape, "out of memory");
    }
    buffer_release(&head);
}

static bool is_due_for_rotation(const struct tape *tape)
{
    const struct recorder *recorder = tape->recorder;
    /* A piece holds at least as much news as head, or a large session would write only heads. */
    return recorder->max_bytes != 0 && tape->body_bytes > tape->head_bytes &&
           tape->head_bytes + tape->body_bytes > piece_bytes(recorder);
}

static bool queue_has_room(const struct recorder *recorder)
{
    return waiting_bytes(recorder) < recorder->queue_bytes / 2;
}

void tape_before_message(struct tape *tape, uint32_t type)
{
    if (tape->piece && piece_has_failed(tape->piece)) {
        interrupt(tape, NULL);
    }
    /* Never between a frame and its timeline, or amid the definitions that start a connection. */
    bool can_start = type == MESSAGE_FRAME || type == MESSAGE_HEARTBEAT || type == MESSAGE_GOODBYE;
    if (!can_start || !tape->feed_is_whole) {
        return;
    }
    bool is_last = type == MESSAGE_GOODBYE;
    bool is_due = tape->interrupted ? is_last || now_ms() >= tape->retry_at_ms
                                    : !is_last && is_due_for_rotation(tape);
    /* A last head may overdraw the queue, as it is the only chance for exact totals. */
    if (is_due && (is_last ? waiting_bytes(tape->recorder) < 2 * tape->recorder->queue_bytes
                           : queue_has_room(tape->recorder))) {
        start_afresh(tape);
    }
}

void tape_after_message(struct tape *tape, struct bytes message, const struct receipt *receipt)
{
    struct recorder *recorder = tape->recorder;
    tape->feed_is_whole = receipt->whole;
    if (tape->interrupted) {
        return;
    }
    size_t size = WIRE_LENGTH_BYTES + message.size;
    /* The head does not count, as it can be larger than the whole queue. */
    bool fits = waiting_bytes(recorder) + size <= recorder->queue_bytes + tape->head_bytes ||
                (tape->piece && wire_type(message) == MESSAGE_GOODBYE && size < SHORT_BYTES);
    if (!fits || !wire_append(&tape->pending, message)) {
        tape_flush(tape);
        interrupt(tape, fits ? "out of memory" : "the disk is too slow");
        return;
    }
    recorder->pending_bytes += size;
    tape->body_bytes += size;
    if (receipt->whole) {
        tape->whole_bytes = tape->pending.size;
    }
}

void tape_end(struct tape *tape)
{
    if (tape->interrupted && tape->feed_is_whole && queue_has_room(tape->recorder)) {
        start_afresh(tape);
    }
    tape_flush(tape);
    leave_piece(tape);
    tape->recorder->pending_bytes -= tape->pending.size;
    tape->recorder->tape_count--;
    buffer_release(&tape->pending);
    buffer_release(&tape->hello);
    free(tape);
}
