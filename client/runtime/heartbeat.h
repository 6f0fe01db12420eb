/* The session's present state, as the heartbeat message gives it. */
#ifndef CLIENT_RUNTIME_HEARTBEAT_H
#define CLIENT_RUNTIME_HEARTBEAT_H

#include "client/send/sender.h"

/* It names nodes, so it must follow cursor_catch_up. */
bool heartbeat_write(const struct sender *sender, struct buffer *out);

double heartbeat_edge_ticks(void);
double heartbeat_zone_cost_ns(const struct sender *sender);

#endif
