/*
 * What a viewer can ask of a running program, through the collector. A request is one of a fixed
 * list, with a number: never code, an address or a path. Both hops use these two messages.
 */
#ifndef PROTOCOL_CONTROL_H
#define PROTOCOL_CONTROL_H

#include "protocol/greeting.h"

enum request_kind {
    REQUEST_CAPTURE = 1, /* as iprof_capture_frames(count) */
};

enum { MAX_REQUESTED_FRAMES = 10000 };

struct request {
    uint64_t id; /* comes back in the reply */
    uint64_t session;
    uint32_t kind;
    uint64_t count;
};

enum reply_status {
    /* From the program. */
    REPLY_DONE = 0,
    REPLY_UNKNOWN_KIND = 1,
    REPLY_OUT_OF_RANGE = 2,
    REPLY_TIMELINES_OFF = 3,
    /* From the collector. */
    REPLY_NOT_CONNECTED = 16,
    REPLY_BUSY = 17,
    REPLY_SILENCE = 18,
};

struct reply {
    uint64_t id;
    uint32_t status;
};

extern const struct schema request_schema, reply_schema;

/* Why a request was not done, to follow the program's name. */
const char *reply_explanation(uint32_t status);

#endif
