/* Writes what a recording needs in order to start in the middle of a session. */
#ifndef SERVER_MODEL_PERSIST_HEAD_H
#define SERVER_MODEL_PERSIST_HEAD_H

#include "server/model/store/session.h"

/* The greeting, the definitions, the digest but for its frames, a snapshot and the heartbeat. */
bool head_write(const struct session *session, struct buffer *out);
bool head_write_worst_frames(const struct session *session, struct buffer *out);

/* Only the greeting, and all that frames refer to. */
bool head_write_definitions(const struct session *session, struct hello hello, struct buffer *out);

#endif
