/*
 * The model: sessions' streams go in, answers to queries come out.
 *
 * It does no I/O, reads no clock, has no globals and never exits, so it also runs inside a profiled
 * program. One thread at a time may use a model. It trusts neither messages nor queries.
 */
#ifndef SERVER_MODEL_MODEL_H
#define SERVER_MODEL_MODEL_H

#include "server/model/store/store.h"

/* One connection's, or one recording's, way into a session. */
struct feed;

/* What a message did, for callers that record or index the stream. */
struct receipt {
    bool whole;       /* no frame, snapshot or timeline is left half received */
    bool ended_frame; /* it completed a frame, which the other members describe */
    uint32_t flags;
    uint32_t series;
    uint64_t number;
};

/* Starts the session or resumes it. Its earlier feed then refuses every message. */
struct feed *feed_open(struct model *model, const struct hello *hello, struct failure *failure);

/* Takes one message, without its length. After a failure the feed can only be closed. */
bool feed_message(struct feed *feed, struct bytes message, struct receipt *receipt,
                  struct failure *failure);

uint64_t feed_last_sequence(const struct feed *feed);

/* The message that counts if the feed closes now, and so the only such one worth recording. */
struct bytes feed_running_frame(const struct feed *feed);

/* Appends all that a recording needs to start here: greeting, definitions and a snapshot. */
bool feed_write_head(const struct feed *feed, struct buffer *out);

/* The session stays to be looked at. `cut` says that its recording ended inside a message. */
void feed_close(struct feed *feed, bool cut);

/* One viewer's way to ask. It holds that viewer's reset, which no other sees. */
struct reader;

struct reader *reader_open(struct model *model);
void reader_close(struct reader *reader);

/* The error of an answer that could be given with more memory. */
#define ANSWER_LACKS_MEMORY "out of memory for this answer: ask for less"

/* All that `answer` points to is in `arena`. A failure, out of memory too, is in its status. */
void reader_answer(struct reader *reader, const struct query *query, struct arena *arena,
                   struct answer *answer);

#endif
