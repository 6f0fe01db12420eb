/*
 * Hands out a recording of some sessions, page by page. Each session's head is written at once,
 * and only frames up to that instant follow it, so a live session gives a consistent file.
 */
#ifndef SERVER_MODEL_PERSIST_SAVING_H
#define SERVER_MODEL_PERSIST_SAVING_H

#include "server/model/store/state.h"

/* How far a reader has got with the recording that it is fetching. */
struct saving {
    bool lost_session; /* which is why the last page failed */
    uint64_t cursor;   /* that the next page must be asked for with; 0 while there is none */
    VECTOR(struct saved_session) sessions;
    uint32_t session;
    bool started, ended; /* its head is written; it had said goodbye by then */
    uint32_t series_count;
    struct buffer head;
    size_t head_sent;
    uint64_t sequence; /* of the head: no later frame is sent */
    uint32_t run;      /* counts each series' worst frames, then each one's history */
    uint64_t number;
};

bool saving_add_session(struct saving *saving, const struct session *session);
/* Appends about a MiB. */
bool saving_write_page(struct saving *saving, struct model *model, struct buffer *page);
bool saving_is_done(const struct saving *saving);
void saving_end(struct saving *saving, struct model *model);

#endif
