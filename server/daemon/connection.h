/*
 * One peer's socket: framing, buffers and deadlines.
 *
 * It uses readiness rather than libuv's streams, which read up to 32 buffers in one turn, queue
 * writes without bound and raise SIGPIPE.
 */
#ifndef SERVER_DAEMON_CONNECTION_H
#define SERVER_DAEMON_CONNECTION_H

#include "protocol/address.h"
#include "server/daemon/hub.h"

/* Deadlines count ticks, not time, so that a collector that was stopped blames no peer for it. */
enum {
    TICKS_PER_SECOND = 10,
    GREETING_DEADLINE_S = 5,
    SILENCE_DEADLINE_S = 5, /* inside a message */
    READING_DEADLINE_S = 30,
    PARTING_DEADLINE_S = 2,
};

/* Takes the socket over, also where it fails. */
void connection_open(struct hub *hub, int fd, const struct address *peer, enum peer_owner owner);

/* Applies the deadlines to every connection. */
void connections_tick(struct hub *hub);

/* As allowance_set_share, but drops connections that sit on memory if that makes it possible. */
bool connections_cede_memory(struct hub *hub, size_t *share, size_t bytes);

/* Whether a peer that may be a program is connected, and whether one has sent what is not read. */
bool connections_have_programs(const struct hub *hub);
bool connections_have_unread_input(const struct hub *hub);

/* Takes in what programs have sent so far, then closes every connection. */
void connections_close(struct hub *hub);

#endif
