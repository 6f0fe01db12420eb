/* How every connection and every recording starts. */
#ifndef PROTOCOL_GREETING_H
#define PROTOCOL_GREETING_H

#include "protocol/wire.h"

enum message_type {
    MESSAGE_HELLO = 1,
    MESSAGE_WELCOME = 2,
    MESSAGE_REFUSAL = 3,
    MESSAGE_SYNC = 4,
    MESSAGE_PIECE_END = 5, /* in a recording: the session goes on in another file */
    /* protocol/control.h */
    MESSAGE_REQUEST = 6,
    MESSAGE_REPLY = 7,
    MESSAGE_LOSS = 8, /* in a recording: the run had data that is in no file */
    /* protocol/stream.h */
    MESSAGE_RUNNING_FRAME = 9,
    MESSAGE_ZONE = 10,
    MESSAGE_CHANNEL = 11,
    MESSAGE_NODES = 12,
    MESSAGE_COUNTER = 13,
    MESSAGE_FRAME = 14,
    MESSAGE_SNAPSHOT = 15,
    MESSAGE_TIMELINE = 16,
    MESSAGE_HEARTBEAT = 17,
    MESSAGE_GOODBYE = 18,
    /* protocol/digest.h */
    MESSAGE_DIGEST = 19,
    MESSAGE_DIGEST_SERIES = 20,
    MESSAGE_DIGEST_ZONE = 21,
    MESSAGE_DIGEST_NODES = 22,
    MESSAGE_DIGEST_MESSAGE = 23,
    MESSAGE_DIGEST_FRAME = 24,
    /* protocol/calls.h */
    MESSAGE_CALL_LENGTHS = 25,
    MESSAGE_SLOW_CALL = 26,
    /* protocol/query.h and protocol/answer.h */
    MESSAGE_QUERY = 32,
    MESSAGE_ANSWER = 33,
};

enum peer_role { ROLE_PROGRAM = 1, ROLE_VIEWER = 2 };

/* A viewer fills in only the first three. */
struct hello {
    uint32_t version;
    uint32_t role;
    const char *token; /* empty in a recording */
    uint64_t session;  /* random, never 0 */
    uint64_t parent;   /* the session that forked this one, or 0 */
    const char *host;
    uint32_t pid;
    const char *command;
    uint64_t started_unix_ns; /* every other time in the stream counts from here */
    const char *name;
};

struct welcome {
    uint32_t version;
    uint64_t last_sequence; /* the newest frame that the collector has of this session, or 0 */
};

/* The collector's last message on a connection that it closes. */
struct refusal {
    uint32_t version;
    const char *reason;
};

/* The collector sends it back once it has taken in everything before it. */
struct sync {
    uint64_t number;
};

extern const struct schema hello_schema, welcome_schema, refusal_schema, sync_schema;

/* Appends the magic word and the hello. */
bool greeting_write_hello(struct buffer *out, const struct hello *hello);

/* Reads a peer's first message. For another version, the failure names both. */
bool greeting_read_hello(struct bytes message, struct hello *hello, struct arena *arena,
                         struct failure *failure);

/* Reads the collector's first message. For a refusal, the failure gives its reason. */
bool greeting_read_welcome(struct bytes message, struct welcome *welcome, struct failure *failure);

#endif
