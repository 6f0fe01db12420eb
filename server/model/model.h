/*
 * The model: sessions' streams go in, answers to queries come out.
 *
 * It does no I/O, reads no clock, has no globals and never exits, so it also runs inside a profiled
 * program. One thread at a time may use a model. It trusts neither messages nor queries.
 */
#ifndef SERVER_MODEL_MODEL_H
#define SERVER_MODEL_MODEL_H

#include "protocol/answer.h"
#include "protocol/query.h"

enum { DEFAULT_MEMORY_MIB = 512 };

struct model;

struct model *model_create(size_t memory_limit_bytes);

/* Close its feeds and readers first. Like those, it takes NULL. */
void model_destroy(struct model *model);

/* Counts memory that the caller holds, such as socket buffers, against the same limit. */
bool model_reserve(struct model *model, size_t bytes);
void model_unreserve(struct model *model, size_t bytes);

/* Drops old frames, but no session, until `bytes` are free. Returns whether it dropped any. */
bool model_shed_frames(struct model *model, size_t bytes);

/*
 * For a model inside another program: it keeps at most `history_bytes` of frames and no percentiles
 * of zones, and never trims the heap, which would hold up the program's own allocations.
 */
void model_embed(struct model *model, size_t history_bytes);

struct model_health {
    size_t used_bytes, limit_bytes;
    uint64_t live_sessions, ended_sessions, evicted_sessions;
    uint64_t frames, lost_frames, samples; /* since the model was created */
};

struct model_health model_health(const struct model *model);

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

/* Appends all that a recording needs to start here: greeting, definitions and a snapshot. */
bool feed_write_head(const struct feed *feed, struct buffer *out);

/* The session stays to be looked at. `cut` says that its recording ended inside a message. */
void feed_close(struct feed *feed, bool cut);

/* Frames that no longer fit in memory but can be read again, as from a recording. */
struct archive {
    /*
     * Calls `visit` with the session's messages in order, from at or before the given frame,
     * until `visit` returns false or there are no more.
     */
    void (*replay)(void *context, uint64_t session, uint32_t series, uint64_t from_number,
                   bool (*visit)(void *visitor, struct bytes message), void *visitor);
    void *context;
};

void model_set_archive(struct model *model, struct archive archive);

/*
 * Hears of all that is added to the totals, so that it can keep sums which outlive the sessions.
 * Zones come with the name that the program gave them, and (outside) and (iprof) come too. Frames
 * are those that the program marked in series 0, but for frame 0. No callback may use the model.
 * Each `slot` starts as NULL, and is the observer's to keep a look-up in.
 */
struct observer {
    void (*zone)(void *context, void **slot, const char *process, const struct zone_info *zone,
                 const struct figures *added);
    void (*frame)(void *context, void **slot, const char *process, uint64_t length_ns);
    void (*counter)(void *context, void **slot, const char *process, const char *name, double last);
    void *context;
};

void model_set_observer(struct model *model, struct observer observer);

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
