/* A stretch as a recording of its own, page by page. Its frames are numbered from 0. */
#ifndef SERVER_MODEL_QUERY_EXCERPT_H
#define SERVER_MODEL_QUERY_EXCERPT_H

#include "server/model/query/inquiry.h"

/* How far a reader has got. */
struct excerpt {
    uint64_t cursor;
    uint64_t subject; /* the sessions and times, which must stay the same */
    size_t choice;
    uint32_t step; /* in that session: the head, then three for each series, then the calls */
    uint64_t next; /* in that step: a frame's number, or a period's time */
    uint64_t first_number, aged_frames; /* of the series in hand */
    uint64_t sequence, calls_sequence;
};

/* Appends a greeting and the definitions. */
typedef bool head_writer(const struct session *session, struct hello hello, struct buffer *out);

bool answer_excerpt(struct inquiry *inquiry, struct excerpt *excerpt, head_writer *write_head);

#endif
