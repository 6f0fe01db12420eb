/* Listening sockets, which are open to other machines only behind a token. */
#ifndef SERVER_DAEMON_LISTENER_H
#define SERVER_DAEMON_LISTENER_H

#include "client/os/peer.h"

#include <sys/socket.h>

/* Returns a socket that does not block, or -1. `bound` gets the real host and port. */
int listener_open(const struct address *wanted, bool has_token, struct address *bound,
                  struct failure *failure);

/* Returns a connection's socket, or -1 with errno set. `owner` is NULL where it does not matter. */
int listener_accept(int listener, struct address *peer, enum peer_owner *owner);

#endif
