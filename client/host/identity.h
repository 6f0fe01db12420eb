/* Who this process says it is. */
#ifndef CLIENT_HOST_IDENTITY_H
#define CLIENT_HOST_IDENTITY_H

#include "client/host/settings.h"

struct identity {
    uint64_t session;
    uint64_t parent;
    uint64_t started_unix_ns;
    char host[HOST_NAME_MAX + 1];
    char command[MAX_COMMAND_BYTES];
};

/* Fills in the host and the command, unless the host is known. It opens a file. */
void identity_look_up(struct identity *identity);

/* With no token. */
struct hello identity_hello(const struct identity *identity, const struct settings *settings);

#endif
