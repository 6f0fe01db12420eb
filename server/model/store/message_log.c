#include "server/model/store/message_log.h"

void session_log_message(struct session *session, struct logged_message message)
{
    const struct pool *pool = &session->pool;
    message.text = pool_copy_text(pool, message.text);
    if (!message.text) {
        session->unkept++;
        return;
    }
    if (!session->oldest_message && session->messages.count < MAX_LOGGED_MESSAGES &&
        VECTOR_MAKE_ROOM(pool, session->messages)) {
        session->messages.items[session->messages.count++] = message;
    } else if (session->messages.count) {
        struct logged_message *oldest = &session->messages.items[session->oldest_message];
        pool_free_text(pool, oldest->text);
        *oldest = message;
        session->oldest_message = (session->oldest_message + 1) % session->messages.count;
    } else {
        pool_free_text(pool, message.text);
        session->unkept++;
    }
}

/* The newest has the age 0. */
const struct logged_message *session_message_at(const struct session *session, uint32_t age)
{
    uint32_t count = session->messages.count;
    return &session->messages.items[(session->oldest_message + count - 1 - age) % count];
}

void session_renumber_messages(struct session *session, uint32_t series)
{
    for (uint32_t i = 0; i < session->messages.count; i++) {
        if (session->messages.items[i].series == series) {
            session->messages.items[i].frame = 0;
        }
    }
}

void session_forget_messages(struct session *session)
{
    for (uint32_t i = 0; i < session->messages.count; i++) {
        pool_free_text(&session->pool, session->messages.items[i].text);
    }
    VECTOR_FREE(&session->pool, session->messages);
    session->oldest_message = 0;
}
