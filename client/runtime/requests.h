/* What the client does when the collector asks for something. It runs on the worker. */
#ifndef CLIENT_RUNTIME_REQUESTS_H
#define CLIENT_RUNTIME_REQUESTS_H

#include "protocol/control.h"

/* The request is a stranger's data: each kind checks its own. */
struct reply requests_serve(const struct request *request);

#endif
