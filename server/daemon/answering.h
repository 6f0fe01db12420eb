/* Answers queries within the collector's memory limit. */
#ifndef SERVER_DAEMON_ANSWERING_H
#define SERVER_DAEMON_ANSWERING_H

#include "server/daemon/hub.h"

/* As reader_answer. `arena` holds nothing else, gets a limit, and is soon released. */
void answer_within_limit(struct hub *hub, struct reader *reader, const struct query *query,
                         struct arena *arena, struct answer *answer);

/* Appends the answer to the query in `message`. Fails only where that is no query. */
bool answer_query(struct hub *hub, struct reader *reader, struct bytes message, struct buffer *out,
                  struct failure *failure);

#endif
