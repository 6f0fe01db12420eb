/* A session's zones, channels, nodes and counters. */
#ifndef SERVER_MODEL_STORE_DEFINITIONS_H
#define SERVER_MODEL_STORE_DEFINITIONS_H

#include "server/model/store/state.h"

/* Each ignores a repeat, and fails only for a bad definition. */

bool session_define_own_rows(struct session *session);
bool session_define_zone(struct session *session, const struct zone_definition *definition,
                         struct failure *failure);
bool session_define_channel(struct session *session, const struct channel_definition *definition,
                            struct failure *failure);
bool session_define_nodes(struct session *session, const struct node_definitions *definitions,
                          struct failure *failure);
bool session_define_counter(struct session *session, const struct counter_definition *definition,
                            struct failure *failure);
void session_forget_definitions(struct session *session);

#endif
