/*
 * What a viewer can ask of a running program, through the collector. A request is one of a fixed
 * list, with a number or names: never code, an address or a path. Both hops use these two messages.
 */
#ifndef PROTOCOL_CONTROL_H
#define PROTOCOL_CONTROL_H

#include "protocol/greeting.h"
#include "protocol/wire.h"

enum request_kind {
    REQUEST_CAPTURE = 1,   /* as iprof_capture_frames(count) */
    REQUEST_FUNCTIONS = 2, /* the text is as in IPROF_FUNCTIONS */
    REQUEST_OPEN = 3,      /* the text names a zone, whose callees are to come on */
    REQUEST_CLOSE = 4,
};

enum { MAX_REQUESTED_FRAMES = 10000, MAX_REQUEST_TEXT_BYTES = 2048 };

struct request {
    uint64_t id; /* comes back in the reply */
    uint64_t session;
    uint32_t kind;
    uint64_t count;
    const char *text;
};

enum reply_status {
    /* From the program. */
    REPLY_DONE = 0,
    REPLY_UNKNOWN_KIND = 1,
    REPLY_OUT_OF_RANGE = 2,
    REPLY_TIMELINES_OFF = 3,
    REPLY_NOT_ON_DEMAND = 4,
    REPLY_NO_SUCH_FUNCTION = 5,
    REPLY_CODE_IS_FIXED = 6,
    REPLY_NOT_OPEN = 7,
    /* From the collector. */
    REPLY_NOT_CONNECTED = 16,
    REPLY_BUSY = 17,
    REPLY_SILENCE = 18,
};

struct reply {
    uint64_t id;
    uint32_t status;
    const char *text; /* after REPLY_NO_SUCH_FUNCTION: the glob, and names that are like it */
};

extern const struct schema request_schema, reply_schema;

/* Holds the text of one decoded request or reply. */
struct control_text {
    _Alignas(max_align_t) char bytes[MAX_REQUEST_TEXT_BYTES + sizeof(max_align_t)];
};

static inline bool control_decode(struct bytes message, const struct schema *schema, void *value,
                                  struct control_text *text, struct failure *failure)
{
    struct arena arena = arena_within(text->bytes, sizeof text->bytes);
    return wire_decode(message, schema, value, &arena, failure);
}

/* Says why a request was not done, in a line that begins with the process. */
void reply_explain(const struct reply *reply, uint32_t pid, struct failure *line);

#endif
