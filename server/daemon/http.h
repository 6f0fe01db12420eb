/* The metrics endpoint: libmicrohttpd, run from the collector's loop. */
#ifndef SERVER_DAEMON_HTTP_H
#define SERVER_DAEMON_HTTP_H

#include "protocol/address.h"
#include "server/daemon/hub.h"

struct http;

/* Open it before any program has connected, so that its sums are complete. */
struct http *http_open(struct hub *hub, const struct address *address, struct failure *failure);

const struct address *http_address(const struct http *http);

/* Call it before collector_close, whose last turn of the loop frees it. */
void http_close(struct http *http);

#endif
