/* A collector's address, as users type it. */
#ifndef PROTOCOL_ADDRESS_H
#define PROTOCOL_ADDRESS_H

#include "protocol/failure.h"

#include <stdint.h>

#define DEFAULT_HOST "127.0.0.1"

enum { DEFAULT_PORT = 7470, MAX_HOST_BYTES = 255 };

struct address {
    char host[MAX_HOST_BYTES + 1]; /* without brackets */
    uint16_t port;
};

struct address_text {
    char text[MAX_HOST_BYTES + sizeof "[]:65535"];
};

/* Reads `host:port`, `[v6]:port`, `host` or `:port`. NULL or "" gives the default. */
bool address_parse(const char *text, struct address *address, struct failure *failure);

struct address_text address_format(const struct address *address);

#endif
