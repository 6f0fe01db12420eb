#include "server/model/persist/saving.h"

#include "server/model/persist/digest.h"
#include "server/model/persist/head.h"
#include "server/model/store/account.h"
#include "server/model/store/archive.h"
#include "server/model/store/session.h"

enum { PAGE_BYTES = 1 << 20 };

struct saved_session {
    uint64_t id, serial;
};

static void drop_head(struct saving *saving, struct model *model)
{
    account_refund(model, saving->head.size);
    buffer_release(&saving->head);
    saving->head_sent = 0;
}

void saving_end(struct saving *saving, struct model *model)
{
    drop_head(saving, model);
    VECTOR_FREE(&model->buffer_pool, saving->sessions);
    *saving = (struct saving){0};
}

bool saving_add_session(struct saving *saving, const struct session *session)
{
    if (!VECTOR_MAKE_ROOM(&session->model->buffer_pool, saving->sessions)) {
        return false;
    }
    saving->sessions.items[saving->sessions.count++] =
        (struct saved_session){session->hello.session, session->serial};
    return true;
}

static bool start_session(struct saving *saving, struct model *model, const struct session *session)
{
    struct buffer head = {0};
    if (!head_write(session, &head) || !account_charge(model, head.size)) {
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

static bool write_history_frame(struct saving *saving, struct model *model,
                                const struct series *series, const struct kept_frame *frame,
                                struct buffer *page)
{
    struct bytes messages = frame->messages;
    uint64_t sequence = saving->sequence;
    if (series->late_sequence > sequence) {
        /* Leave out late messages that came after the head. They stand last. */
        struct message_parts parts;
        if (!frames_decode(model, messages, &frame_schema, &parts)) {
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
static bool write_next_frame(struct saving *saving, struct model *model, struct session *session,
                             struct buffer *page)
{
    struct series *series = session->series.items[saving->run % saving->series_count];
    bool of_worst = saving->run < saving->series_count;
    if (!of_worst) {
        uint64_t oldest = series->latest ? series->latest->number : MAX_FRAME_NUMBER;
        raise_to(&saving->number, frames_archived(series, 0)
                                      ? series->first_number
                                      : lesser(frames_memory_start(series), oldest));
    }
    const struct kept_frame *frame =
        of_worst ? series_worst_to_save(series, saving->number, RECENT_FRAMES)
                 : frames_from(series, saving->number);
    if (!frame || frame->sequence > saving->sequence) {
        saving->run++;
        saving->number = 0;
        return true;
    }
    saving->number = frame->number + 1;
    return of_worst ? digest_write_frame(frame, page)
                    : write_history_frame(saving, model, series, frame, page);
}

static bool write_more(struct saving *saving, struct model *model, struct buffer *page)
{
    if (saving->head.size) {
        size_t size = lesser(saving->head.size - saving->head_sent, PAGE_BYTES);
        bool written = buffer_append(page, saving->head.data + saving->head_sent, size);
        saving->head_sent += size;
        if (saving->head_sent == saving->head.size) {
            drop_head(saving, model);
        }
        return written;
    }
    const struct saved_session *saved = &saving->sessions.items[saving->session];
    struct session *session = session_find(model, saved->id);
    if (!session || session->serial != saved->serial) {
        saving->lost_session = true;
        return false;
    }
    if (!saving->started) {
        return start_session(saving, model, session);
    }
    if (saving->run < 2 * saving->series_count) {
        return write_next_frame(saving, model, session, page);
    }
    saving->session++;
    saving->started = false;
    struct goodbye goodbye = {session->goodbye_ns};
    static const char loss[] = WIRE_BARE_MESSAGE(MESSAGE_LOSS);
    return (!saving->ended || wire_encode(page, MESSAGE_GOODBYE, &goodbye_schema, &goodbye)) &&
           (!model->loss || !saving_is_done(saving) || buffer_append(page, loss, sizeof loss));
}

bool saving_is_done(const struct saving *saving)
{
    return saving->session == saving->sessions.count;
}

bool saving_write_page(struct saving *saving, struct model *model, struct buffer *page)
{
    bool written = true;
    while (written && page->size < PAGE_BYTES && !saving_is_done(saving)) {
        written = write_more(saving, model, page);
    }
    return written;
}
