/* A viewer's connection to a collector. It never blocks. */
#ifndef VIEWER_SOURCE_LINK_H
#define VIEWER_SOURCE_LINK_H

#include "client/os/dial.h"
#include "viewer/source/step.h"

enum link_phase {
    LINK_DOWN,
    LINK_LOOKING_UP,
    LINK_CONNECTING,
    LINK_AWAITING_MAGIC,
    LINK_AWAITING_WELCOME,
    LINK_READY,
};

struct link {
    struct address address;
    const char *token;

    int fd; /* the look-up's, then the connection's; else -1 */
    enum link_phase phase;
    struct dial dial;
    struct buffer output, input;
    struct buffer replies; /* each a struct reply and its text, not yet taken */
    struct control_text taken_text;
    size_t awaited_replies;
    size_t awaited_answers; /* all but the last are dropped */
    int64_t asked_at_ms, heard_at_ms;
    bool lacked_memory; /* in link_send, for link_receive to tell */
};

/* `token` outlives the link. */
struct link link_to(const struct address *address, const char *token);
void link_close(struct link *link);

/* As source_send, source_receive and source_pollfd. */
void link_send(struct link *link, const struct query *query);
enum source_step link_receive(struct link *link, struct arena *arena, struct answer *answer,
                              struct failure *failure);
struct pollfd link_pollfd(const struct link *link);

/* As source_request and source_take_reply. */
bool link_request(struct link *link, const struct request *request, struct failure *failure);
bool link_take_reply(struct link *link, struct reply *reply);

#endif
