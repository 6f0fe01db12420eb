/*
 * Hands out a recording of the chosen sessions, page by page. Each session's head is written at
 * once, and only frames up to that instant follow it, so a live session gives a consistent file.
 */
#include "server/model/digest.h"
#include "server/model/frames.h"
#include "server/model/head.h"

enum { PAGE_BYTES = 1 << 20 };

struct saved_session {
    uint64_t id, serial;
};

static void drop_head(struct reader *reader)
{
    model_unreserve(reader->model, reader->saving.head.size);
    buffer_release(&reader->saving.head);
    reader->saving.head_sent = 0;
}

void saving_end(struct reader *reader)
{
    drop_head(reader);
    VECTOR_FREE(&reader->model->passing, reader->saving.sessions);
    reader->saving = (struct saving){0};
}

static bool start_saving(struct inquiry *inquiry)
{
    struct saving *saving = &inquiry->reader->saving;
    saving_end(inquiry->reader);
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct session *session = inquiry->choices.items[i].session;
        if (!VECTOR_MAKE_ROOM(&inquiry->model->passing, saving->sessions)) {
            return false;
        }
        saving->sessions.items[saving->sessions.count++] =
            (struct saved_session){session->hello.session, session->serial};
    }
    return true;
}

static bool start_session(struct reader *reader, const struct session *session)
{
    struct saving *saving = &reader->saving;
    struct buffer head = {0};
    if (!head_write(session, &head) || !model_reserve(reader->model, head.size)) {
        buffer_release(&head);
        return false;
    }
    saving->head = head;
    saving->started = true;
    saving->ended = session->said_goodbye;
    saving->sequence = session->statistics_sequence;
    saving->series_count = session->series.count;
    saving->run = 0;
    saving->number = 0;
    return true;
}

static bool write_history_frame(struct inquiry *inquiry, const struct series *series,
                                const struct kept_frame *frame, struct buffer *page)
{
    struct bytes messages = frame->messages;
    uint64_t sequence = inquiry->reader->saving.sequence;
    if (series->late_sequence > sequence) {
        /* Leave out late messages that came after the head. They stand last. */
        struct parts parts;
        if (!frames_decode(inquiry, messages, &frame_schema, &parts)) {
            return false;
        }
        struct bytes rest = messages;
        struct bytes message;
        for (size_t i = 0; i < parts.count && ((struct frame *)parts.items)[i].sequence <= sequence;
             i++) {
            wire_take_message(&rest, MAX_MESSAGE_BYTES, &message, NULL);
        }
        messages.size -= rest.size;
    }
    return buffer_append(page, messages.data, messages.size) &&
           buffer_append(page, frame->timeline.data, frame->timeline.size);
}

/* Writes the session's next frame, or moves on to its next run of frames. */
static bool write_next_frame(struct inquiry *inquiry, struct session *session, struct buffer *page)
{
    struct saving *saving = &inquiry->reader->saving;
    struct series *series = session->series.items[saving->run % saving->series_count];
    bool of_worst = saving->run < saving->series_count;
    if (!of_worst) {
        uint64_t oldest = series->latest ? series->latest->number : MAX_FRAME_NUMBER;
        raise_to(&saving->number, frames_archived(series, 0)
                                      ? series->first_number
                                      : lesser(frames_memory_start(series), oldest));
    }
    const struct kept_frame *frame = of_worst ? series_worst_near(series, saving->number, true)
                                              : frames_from(series, saving->number);
    if (!frame || frame->sequence > saving->sequence) {
        saving->run++;
        saving->number = 0;
        return true;
    }
    saving->number = frame->number + 1;
    return of_worst ? digest_write_frame(frame, page)
                    : write_history_frame(inquiry, series, frame, page);
}

static bool write_more(struct inquiry *inquiry, struct buffer *page)
{
    struct saving *saving = &inquiry->reader->saving;
    if (saving->head.size) {
        size_t size = lesser(saving->head.size - saving->head_sent, PAGE_BYTES);
        bool written = buffer_append(page, saving->head.data + saving->head_sent, size);
        saving->head_sent += size;
        if (saving->head_sent == saving->head.size) {
            drop_head(inquiry->reader);
        }
        return written;
    }
    const struct saved_session *saved = &saving->sessions.items[saving->session];
    struct session *session = session_find(inquiry->model, saved->id);
    if (!session || session->serial != saved->serial) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                            "a process was dropped for lack of memory while it was being saved");
    }
    if (!saving->started) {
        return start_session(inquiry->reader, session);
    }
    if (saving->run < 2 * saving->series_count) {
        return write_next_frame(inquiry, session, page);
    }
    saving->session++;
    saving->started = false;
    struct goodbye goodbye = {session->goodbye_ns};
    return !saving->ended || wire_encode(page, MESSAGE_GOODBYE, &goodbye_schema, &goodbye);
}

bool answer_recording(struct inquiry *inquiry)
{
    struct saving *saving = &inquiry->reader->saving;
    uint64_t cursor = inquiry->query->cursor;
    if (cursor && cursor != saving->cursor) {
        return inquiry_fail(inquiry, ANSWER_REFUSED,
                            "the pages of a recording come in order, starting with the cursor 0");
    }
    struct buffer page = {0};
    bool written = cursor || start_saving(inquiry);
    while (written && page.size < PAGE_BYTES && saving->session < saving->sessions.count) {
        written = write_more(inquiry, &page);
    }
    char *copy = written ? inquiry_items(inquiry, page.size, 1) : NULL;
    if (copy && page.size) {
        inquiry->answer->recording = (struct bytes){memcpy(copy, page.data, page.size), page.size};
    }
    buffer_release(&page);
    if (copy && saving->session < saving->sessions.count) {
        inquiry->answer->next_cursor = saving->cursor = cursor + 1;
    } else {
        saving_end(inquiry->reader);
    }
    return copy != NULL;
}
