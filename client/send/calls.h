/* Turns what the folds have of single calls into the session's, and sends that once a second. */
#ifndef CLIENT_SEND_CALLS_H
#define CLIENT_SEND_CALLS_H

#include "client/send/session.h"

/* Every path of the channel has its node by now. */
void calls_take(struct session *session, struct intake *intake);

/* Puts the news into the backlog if that is due, or at once. */
void calls_send(struct session *session, bool at_once);

#endif
