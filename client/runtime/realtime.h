/* A real-time channel's edges: no lock, no allocation, no system call, no page fault. */
#ifndef CLIENT_RUNTIME_REALTIME_H
#define CLIENT_RUNTIME_REALTIME_H

#include "client/fold/channel.h"

/* As edge_put. A full ring drops whole zones, so it keeps room for the ends of the open ones. */
uint64_t realtime_put(struct channel *channel, uint64_t stamp, uint64_t body);
bool realtime_put_long(struct channel *channel, uint64_t stamp, uint64_t body, struct bytes data);

#endif
