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

/* Tells a new session how far it had got, if it was evicted or merged and is now coming back. */
void reclaim_note_return(struct session *session);

#endif
