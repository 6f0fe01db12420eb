/* Writes an event to a channel of the running session, and makes room for it if need be. */
#ifndef CLIENT_RUNTIME_PUT_H
#define CLIENT_RUNTIME_PUT_H

#include "client/fold/channel.h"

/* Each returns the event's position, or 0. The first may fold, even a real-time channel. */
uint64_t put_on_ring(struct channel *channel, uint64_t stamp, uint64_t body);
uint64_t put_on_entry(struct channel *channel, uint64_t stamp, uint64_t body);
/* As the first. With any data, a position only says that it was written. */
uint64_t put_with_data(struct channel *channel, uint64_t stamp, uint64_t body, struct bytes data);

#endif
