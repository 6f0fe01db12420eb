/* Saves and restores a session's statistics, so that a recording need not hold all its frames. */
#ifndef SERVER_MODEL_PERSIST_DIGEST_H
#define SERVER_MODEL_PERSIST_DIGEST_H

#include "protocol/digest.h"
#include "server/model/store/session.h"

/* All of the digest but its frames. */
bool digest_write(const struct session *session, struct buffer *out);
bool digest_write_frame(const struct kept_frame *frame, struct buffer *out);

/* Skips a message that is no part of a digest. */
bool digest_take(struct session *session, uint32_t type, struct bytes message,
                 struct failure *failure);

bool digest_check_frame(const struct session *session, const struct message_parts *parts,
                        struct failure *failure);
bool digest_take_frame(struct session *session, const struct message_parts *parts,
                       struct failure *failure);

#endif
