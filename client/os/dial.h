/* Makes a connection to the collector step by step, trying each of its addresses in turn. */
#ifndef CLIENT_OS_DIAL_H
#define CLIENT_OS_DIAL_H

#include "protocol/address.h"

#include <netdb.h>
#include <netinet/in.h>

enum { MAX_ENDPOINTS = 8 };

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* With only its clock set, it knows no address yet. */
struct dial {
    uint64_t (*monotonic_ns)(void);
    union endpoint endpoints[MAX_ENDPOINTS];
    unsigned count, next;
    uint64_t look_up_due_ns;
    uint64_t attempt_ns; /* when the last attempt began */
};

/* Asks the resolver, which can block. The caller frees the result with freeaddrinfo. */
struct addrinfo *address_resolve(const struct address *address, struct failure *failure);

/* Whether it is a host name, whose look-up can block and calls the allocator. */
bool dial_needs_resolver(const struct address *address);

/* Starts again from the first address. Only a host name can block it, or make it fail. */
bool dial_begin(struct dial *dial, const struct address *address, struct failure *failure);

/* `*fd` starts as -1. Returns 0 once that is connected, EINPROGRESS, or the last error. */
int dial_continue(struct dial *dial, int *fd);

#endif
