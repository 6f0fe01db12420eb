/*
 * Keeps the model inside its memory limit. It frees frames and sessions only between messages and
 * queries, so a pointer is good for the whole of one, during which the limit may be passed.
 */
#ifndef SERVER_MODEL_STORE_RECLAIM_H
#define SERVER_MODEL_STORE_RECLAIM_H

#include "server/model/store/state.h"

/* Each ends the work in hand: it empties the scratch arena, and frees what is over the limit. */
void reclaim_after_message(struct model *model);
void reclaim_after_query(struct model *model);

/* Of a session that was evicted and may now be coming back. Else all zero. */
struct evicted_session reclaim_find_evicted(const struct model *model, uint64_t session);

#endif
