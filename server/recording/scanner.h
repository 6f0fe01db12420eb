/* Reads a recording's messages in order, through a buffer of bounded size. */
#ifndef SERVER_RECORDING_SCANNER_H
#define SERVER_RECORDING_SCANNER_H

#include "protocol/greeting.h"

enum scan_step {
    SCAN_MESSAGE,
    SCAN_END,
    SCAN_CUT,        /* the file ends inside a message */
    SCAN_INVALID,    /* the bytes are not those of a recording */
    SCAN_UNREADABLE, /* the system failed */
};

struct scanner {
    int fd;
    uint64_t size;   /* when it was opened: a file that is still being written ends there */
    uint64_t offset; /* of the next message */
    struct buffer buffer;
    struct bytes unread;
};

/* `offset` is 0 or that of a message. */
bool scanner_open(struct scanner *scanner, const char *path, uint64_t offset,
                  struct failure *failure);
void scanner_close(struct scanner *scanner);

/* `message` is good until the next call. Only the last two steps fill `failure`. */
enum scan_step scanner_next(struct scanner *scanner, struct bytes *message,
                            struct failure *failure);

#endif
