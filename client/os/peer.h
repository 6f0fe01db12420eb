/* Who is at the far end of a TCP connection. Without a token, that decides whom we deal with. */
#ifndef CLIENT_OS_PEER_H
#define CLIENT_OS_PEER_H

#include "client/os/dial.h"

enum peer_side { PEER_LISTENS, PEER_DIALED };

enum peer_owner {
    PEER_TRUSTED, /* this process's user, or root */
    PEER_OTHER_USER,
    PEER_REMOTE, /* not on loopback */
    /* It has closed its end, our user namespace has no number for its user, or nobody tells us. */
    PEER_UNKNOWN,
};

/*
 * Asks the kernel about the connected socket `fd`. It neither allocates nor waits for the peer,
 * needs one spare descriptor for a moment, and may change errno.
 */
enum peer_owner peer_owner(int fd, enum peer_side side);

bool peer_is_loopback(const union endpoint *endpoint);

/* Why the peer is not trusted, to follow its name: "belongs to another user". */
const char *peer_objection(enum peer_owner owner);

#endif
