/* Applies whole, checked messages to a session. */
#ifndef SERVER_MODEL_INGEST_INGEST_H
#define SERVER_MODEL_INGEST_INGEST_H

#include "server/model/store/session.h"

bool ingest_frame(struct session *session, const struct message_parts *parts,
                  struct failure *failure);

/* Of `parts`, only the last is decoded. */
bool ingest_snapshot(struct session *session, const struct message_parts *parts,
                     struct failure *failure);

bool ingest_timeline(struct session *session, const struct message_parts *parts,
                     struct failure *failure);

/* With `replace` the samples are of the whole run. */
void ingest_counters(struct session *session, const struct measures *measures, bool replace);

#endif
