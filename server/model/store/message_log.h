/* The program's latest messages. They outlast the frames that they came in. */
#ifndef SERVER_MODEL_STORE_MESSAGE_LOG_H
#define SERVER_MODEL_STORE_MESSAGE_LOG_H

#include "server/model/store/state.h"

void session_log_message(struct session *session, struct logged_message message);
const struct logged_message *session_message_at(const struct session *session, uint32_t age);

/* The series' numbers start again, and all that was said before belongs to its frame 0. */
void session_renumber_messages(struct session *session, uint32_t series);
void session_forget_messages(struct session *session);

#endif
