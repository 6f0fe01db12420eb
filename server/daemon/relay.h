/* Passes viewers' requests on to programs, and sees to it that each gets exactly one reply. */
#ifndef SERVER_DAEMON_RELAY_H
#define SERVER_DAEMON_RELAY_H

#include "protocol/control.h"

enum { MAX_RELAYED_REQUESTS = 1024, REPLY_DEADLINE_TICKS = 30 };

/* A connection, as the relay sees it. */
struct party {
    /* Queues a message. It neither does I/O nor closes any connection. */
    bool (*post)(void *context, uint32_t type, const struct schema *schema, const void *value);
    void *context;
    uint64_t session; /* of a program that has joined; else 0 */
    struct party *prev, *next;
};

struct relayed_request {
    struct party *viewer, *program;
    uint64_t id, viewers_id;
    unsigned waited_ticks;
};

struct relay {
    struct party *programs;
    struct relayed_request waiting[MAX_RELAYED_REQUESTS];
    size_t waiting_count;
    uint64_t last_id;
};

void relay_join(struct relay *relay, struct party *program, uint64_t session);

/* For a viewer too. Can be called again. */
void relay_leave(struct relay *relay, struct party *party);

/* These fail where the message is malformed. */
bool relay_request(struct relay *relay, struct party *viewer, struct bytes message,
                   struct failure *failure);
bool relay_reply(struct relay *relay, const struct party *program, struct bytes message,
                 struct failure *failure);

void relay_tick(struct relay *relay);

#endif
