/* Adds ended sessions up into one for each process name, so that totals outlast them. */
#ifndef SERVER_MODEL_STORE_MERGE_H
#define SERVER_MODEL_STORE_MERGE_H

#include "server/model/store/state.h"

/* Takes in all but its frames and its smoothed figures. False, out of memory, takes nothing. */
bool merge_session(const struct session *ended);

#endif
