/* What a peer's messages mean, and what it is told in return. It does no I/O. */
#ifndef SERVER_DAEMON_CONVERSATION_H
#define SERVER_DAEMON_CONVERSATION_H

#include "server/daemon/hub.h"

/* Before the hello only `owner` and `party` are set. After it, one of `feed` and `reader` is too.
 */
struct conversation {
    enum peer_owner owner;
    struct party party;
    struct feed *feed;
    struct tape *tape;
    struct reader *reader;
    bool owes_sync; /* which the connection sends when that is safe */
    struct sync owed_sync;
    char name[48]; /* for the log */
};

enum conversation_step {
    CONVERSATION_GOES_ON,
    CONVERSATION_BEGAN, /* that was the hello */
    CONVERSATION_SYNCED,
    CONVERSATION_ENDED,
    CONVERSATION_BROKE,
};

bool conversation_has_begun(const struct conversation *conversation);

/* Takes one message, and appends the reply to `out` if there is one. */
enum conversation_step conversation_take(struct conversation *conversation, struct hub *hub,
                                         struct bytes message, struct buffer *out,
                                         struct failure *failure);

/* Call it whenever the peer's messages run out for now. */
void conversation_pause(struct conversation *conversation);

/* Can be called again. */
void conversation_end(struct conversation *conversation, struct hub *hub);

#endif
