/* Refuses unknown ids and absurd numbers, before anything of a message counts. */
#ifndef SERVER_MODEL_STORE_CHECKS_H
#define SERVER_MODEL_STORE_CHECKS_H

#include "server/model/store/state.h"

/* Each checks all the parts, and that they belong together; a snapshot's come one by one. */
bool check_frame(const struct session *session, const struct message_parts *parts,
                 struct failure *failure);
bool check_snapshot(const struct session *session, const struct message_parts *parts,
                    struct failure *failure);
bool check_timeline(const struct session *session, const struct message_parts *parts,
                    struct failure *failure);

bool check_heartbeat(const struct session *session, const struct heartbeat *heartbeat,
                     struct failure *failure);

/* `id` must be one of those from 1 to `defined`. */
bool check_known(const char *what, uint64_t id, uint32_t defined, struct failure *failure);
bool check_series(const struct session *session, uint64_t series, struct failure *failure);

bool check_frame_number(uint64_t number, struct failure *failure);
bool check_frame_count(uint64_t count, struct failure *failure);

/* For a time or a count. */
bool check_size(const char *what, uint64_t value, struct failure *failure);

#endif
