/* The slowest calls of a session's zones, as their messages came. protocol/calls.h says which. */
#ifndef SERVER_MODEL_STORE_SLOW_CALLS_H
#define SERVER_MODEL_STORE_SLOW_CALLS_H

#include "server/model/store/state.h"

/* Besides the slowest, the newest so many of those that are over the program's limit. */
enum { MAX_CALLS_OVER_LIMIT = 1024 };

struct kept_call {
    uint64_t start_ns, length_ns;
    uint64_t wait_ns; /* the self time of the wait zones inside it */
    uint32_t channel, thread;
    bool is_over_limit;
    struct bytes message;
};

struct slow_zone {
    uint32_t zone;
    VECTOR(struct kept_call) calls; /* longest first */
};

static inline uint64_t kept_call_end_ns(const struct kept_call *call)
{
    return call->start_ns + call->length_ns;
}

/* Checks the message, and keeps the call if it is new and slow enough. */
bool slow_calls_take(struct session *session, struct bytes message, struct failure *failure);

/* Appends them all, as messages. */
bool slow_calls_write(const struct session *session, struct buffer *out);

/* The latest time that the session has told of, from which the last ten minutes count back. */
uint64_t slow_calls_now_ns(const struct session *session);

/* The arrays have, for each position in `from`, the id in `into`. */
bool slow_calls_merge(struct session *into, const struct session *from, const uint32_t *zone_ids,
                      const uint32_t *channels);

void slow_calls_forget(struct session *session);

#endif
