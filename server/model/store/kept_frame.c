#include "server/model/store/kept_frame.h"

#include "server/model/store/account.h"

#include <string.h>

/* Each copies the frame. A program sends one. */
enum { MAX_AMENDMENTS = 16 };

bool parts_decode(struct message_parts *parts, struct bytes encoded, const struct schema *schema,
                  struct arena *arena, struct failure *failure)
{
    *parts = (struct message_parts){.encoded = encoded};
    struct bytes rest = encoded;
    struct bytes message;
    while (wire_take_message(&rest, MAX_MESSAGE_BYTES, &message, failure) == WIRE_READY) {
        parts->count++;
    }
    if (rest.size || !parts->count) {
        return FAIL(failure, "a run of messages is cut short");
    }
    parts->items = arena_array(arena, parts->count, schema->struct_size);
    if (!parts->items) {
        return FAIL(failure, OUT_OF_MEMORY " for %zu parts of a message", parts->count);
    }
    for (size_t i = 0; i < parts->count; i++) {
        wire_take_message(&encoded, MAX_MESSAGE_BYTES, &message, failure);
        if (!wire_decode(message, schema, (char *)parts->items + i * schema->struct_size, arena,
                         failure)) {
            return false;
        }
    }
    return true;
}

static size_t parts_size(const struct message_parts *parts)
{
    return parts->encoded.size + (parts->bare ? WIRE_LENGTH_BYTES : 0);
}

static void parts_copy(const struct message_parts *parts, void *out)
{
    if (parts->bare) {
        struct buffer room = {.data = out, .capacity = parts_size(parts)};
        wire_append(&room, parts->encoded);
    } else {
        memcpy(out, parts->encoded.data, parts->encoded.size);
    }
}

static size_t kept_frame_body_size(const struct kept_frame *frame)
{
    return frame->cell_count * sizeof *frame->cells +
           frame->sparse_cell_count * sizeof *frame->sparse_cells +
           frame->counter_count * sizeof *frame->counters + frame->messages.size;
}

size_t kept_frame_cost(const struct kept_frame *frame)
{
    return account_cost(sizeof *frame) + account_cost(kept_frame_body_size(frame)) +
           account_cost(frame->timeline.size);
}

static void replace_body(struct kept_frame *frame, const struct pool *pool,
                         const struct kept_frame *body)
{
    pool_free(pool, frame->cells, kept_frame_body_size(frame));
    frame->cells = body->cells;
    frame->sparse_cells = body->sparse_cells;
    frame->counters = body->counters;
    frame->messages = body->messages;
    frame->cell_count = body->cell_count;
    frame->sparse_cell_count = body->sparse_cell_count;
    frame->counter_count = body->counter_count;
}

static void note_growth(const struct kept_frame *frame, size_t old_cost)
{
    if (frame->series) {
        frame->series->session->model->history_bytes += kept_frame_cost(frame) - old_cost;
    }
}

bool kept_frame_extend(struct kept_frame *frame, const struct pool *pool,
                       const struct message_parts *parts, const struct sample_sum *sum)
{
    const struct frame *items = parts->items;
    struct kept_frame body = {.cell_count = frame->cell_count + sum->cell_count,
                              .sparse_cell_count =
                                  frame->sparse_cell_count + sum->sparse_cell_count,
                              .counter_count = frame->counter_count,
                              .messages.size = frame->messages.size + parts_size(parts)};
    for (size_t i = 0; i < parts->count; i++) {
        body.counter_count += (uint32_t)items[i].measures.counters.count;
    }
    body.cells =
        frame->amendments <= MAX_AMENDMENTS ? pool_take(pool, kept_frame_body_size(&body)) : NULL;
    if (!body.cells) {
        return false;
    }
    body.sparse_cells = (void *)(body.cells + body.cell_count);
    body.counters = (void *)(body.sparse_cells + body.sparse_cell_count);
    char *messages = (char *)(body.counters + body.counter_count);
    body.messages.data = messages;
    if (frame->cells) {
        memcpy(body.cells, frame->cells, frame->cell_count * sizeof *body.cells);
        memcpy(body.sparse_cells, frame->sparse_cells,
               frame->sparse_cell_count * sizeof *body.sparse_cells);
        memcpy(body.counters, frame->counters, frame->counter_count * sizeof *body.counters);
        memcpy(messages, frame->messages.data, frame->messages.size);
    }
    sample_sum_write_cells(sum, body.cells + frame->cell_count,
                           body.sparse_cells + frame->sparse_cell_count);
    parts_copy(parts, messages + frame->messages.size);
    struct counter_sample *value = body.counters + frame->counter_count;
    for (size_t i = 0; i < parts->count; i++) {
        for (size_t k = 0; k < items[i].measures.counters.count; k++) {
            *value++ = items[i].measures.counters.items[k];
        }
        frame->marks |= items[i].messages.count ? MARK_MESSAGE : 0;
    }
    size_t old_cost = kept_frame_cost(frame);
    replace_body(frame, pool, &body);
    frame->amendments++;
    note_growth(frame, old_cost);
    return true;
}

struct kept_frame *kept_frame_create(const struct pool *pool, const struct message_parts *parts,
                                     const struct sample_sum *sum)
{
    struct kept_frame *frame = pool_take(pool, sizeof *frame);
    if (!frame) {
        return NULL;
    }
    const struct frame *first = parts->items;
    *frame = (struct kept_frame){.number = first->number,
                                 .start_ns = first->start_ns,
                                 .length_ns = first->length_ns,
                                 .sequence = first->sequence,
                                 .marks = frame_holds_startup(first) ? MARK_STARTUP : 0,
                                 .references = 1};
    if (!kept_frame_extend(frame, pool, parts, sum)) {
        kept_frame_release(frame, pool);
        return NULL;
    }
    return frame;
}

bool kept_frame_set_timeline(struct kept_frame *frame, const struct pool *pool,
                             const struct message_parts *parts)
{
    struct bytes old = frame->timeline;
    bool is_late = ((const struct timeline *)parts->items)->flags & TIMELINE_LATE;
    if (is_late != (old.size > 0)) {
        return true;
    }
    size_t size = parts_size(parts);
    char *copy =
        !is_late || frame->amendments <= MAX_AMENDMENTS ? pool_take(pool, old.size + size) : NULL;
    if (!copy) {
        return false;
    }
    parts_copy(parts, copy + old.size);
    /* It comes again where a connection is made anew, or a recording is named twice. */
    if (is_late && memmem(old.data, old.size, copy + old.size, size)) {
        pool_free(pool, copy, old.size + size);
        return true;
    }
    size_t old_cost = kept_frame_cost(frame);
    if (is_late) {
        memcpy(copy, old.data, old.size);
        pool_free(pool, (char *)old.data, old.size);
        frame->amendments++;
    }
    frame->timeline = (struct bytes){copy, old.size + size};
    frame->marks |= MARK_TIMELINE;
    note_growth(frame, old_cost);
    return true;
}

struct kept_frame *kept_frame_hold(struct kept_frame *frame)
{
    if (frame) {
        frame->references++;
    }
    return frame;
}

void kept_frame_release(struct kept_frame *frame, const struct pool *pool)
{
    assert(!frame || frame->references > (frame->series != NULL));
    if (frame && !--frame->references) {
        pool_free(pool, (char *)frame->timeline.data, frame->timeline.size);
        pool_free(pool, frame->cells, kept_frame_body_size(frame));
        pool_free(pool, frame, sizeof *frame);
    }
}
