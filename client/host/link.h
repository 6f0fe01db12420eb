/* The worker's way out: a connection that it keeps making again, or a file. Neither blocks it. */
#ifndef CLIENT_HOST_LINK_H
#define CLIENT_HOST_LINK_H

#include "client/host/identity.h"
#include "client/host/output_file.h"
#include "client/os/dial.h"
#include "client/send/cursor.h"
#include "protocol/control.h"

enum link_state {
    LINK_DOWN,
    LINK_CONNECTING,
    LINK_GREETING, /* the hello is on its way, and the welcome has not come */
    LINK_UP,
};

struct link {
    const struct settings *settings;
    const struct identity *identity;
    struct reply (*serve)(const struct request *request); /* the worker sets it */
    struct output_file file;

    enum link_state state;
    int fd;
    struct dial dial;
    uint64_t retry_ns;    /* when the next attempt may begin */
    uint64_t progress_ns; /* when a byte last went or came */
    bool unanswered;      /* the last attempt got neither a yes nor a no */
    bool lacked_memory;   /* and that ended it */
    bool said_goodbye;
    bool is_parked; /* its descriptor is in other hands */
    struct failure reported, reported_refusal;

    struct cursor cursor;
    struct buffer out;
    size_t sent_bytes;
    char in[MAX_REQUEST_TEXT_BYTES + 128];
    size_t in_bytes;
    bool has_magic;

    /* A sync is numbered by the caller, and confirms the backlog up to where it was sent. */
    uint64_t sync_sent, sync_confirmed;
    uint64_t sync_position, confirmed_position;
};

/* `link` is zero, closed or parked. `fd` is what was parked, or -1 where that has been lost. */
void link_open(struct link *link, const struct settings *settings, const struct identity *identity,
               int fd);
void link_close(struct link *link);
/* Gives up its descriptor, which may be -1, for link_open to go on with on another thread. */
int link_park(struct link *link);

/* Connects if that is due, or with `now` even if not; reads replies if `listen`; sends. */
void link_exchange(struct link *link, bool now, bool listen);

/* Follows what is in `out` with a sync. */
void link_sync(struct link *link, uint64_t number);
/* The same with one that confirms nothing. Its echo shows that a busy collector is not stuck. */
void link_ask_for_progress(struct link *link);
/* Drops what is in `out`. The stream starts again, on a new connection or further on in the file.
 */
void link_lacks_memory(struct link *link);

/* Waits for the peer where there is reason to, and else returns false at once. */
bool link_wait(struct link *link, bool for_reply, uint64_t timeout_ns);

static inline bool link_can_take_more(const struct link *link)
{
    return link->state == LINK_UP && link->out.size == 0 && !link->said_goodbye;
}

#endif
