/* Turns what the folds have of single calls into the session's, and sends that once a second. */
#ifndef CLIENT_SEND_CALLS_H
#define CLIENT_SEND_CALLS_H

#include "client/send/sender.h"

/* Every path of the channel has its node by now. */
void calls_take(struct sender *sender, struct intake *intake);

/* Puts the news into the backlog if that is due, or at once. */
void calls_send(struct sender *sender, bool at_once);

#endif
