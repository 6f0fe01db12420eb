/* The latest frames, encoded, until the collector has confirmed them or they no longer fit. */
#ifndef CLIENT_SEND_BACKLOG_H
#define CLIENT_SEND_BACKLOG_H

#include "protocol/buffer.h"

#include <stdint.h>

enum { BACKLOG_BYTES = 4 << 20 };

/* The sequence of an entry with messages of another kind, which a receiver can be given twice. */
enum { NO_FRAME = 0 };

/* A position counts every byte that has ever been in the backlog. */
struct backlog {
    struct buffer bytes; /* a frame's messages are appended here, between begin and commit */
    uint64_t base;       /* the position of bytes.data */
    uint64_t first;      /* of the oldest frame */
    uint64_t end;        /* just after the newest */
};

struct backlog_frame {
    uint64_t sequence;
    struct bytes messages;
    uint64_t next;
};

bool backlog_begin(struct backlog *backlog);
/* Without `keep`, it drops what was appended. */
void backlog_commit(struct backlog *backlog, uint64_t sequence, bool keep);

struct backlog_frame backlog_at(const struct backlog *backlog, uint64_t position);

/* Drops the frames before `confirmed`, and then the oldest until the rest fit. */
void backlog_trim(struct backlog *backlog, uint64_t confirmed);

#endif
