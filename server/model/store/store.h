/* The model as a whole: its memory, and what its owner plugs in. Include it through model.h. */
#ifndef SERVER_MODEL_STORE_STORE_H
#define SERVER_MODEL_STORE_STORE_H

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

/*
 * For a model of one run, whose totals must be whole: where ended sessions have to go, they are
 * merged into one for each process name, which has the pid 0 and no frames.
 */
void model_merge_ended(struct model *model);
bool model_has_session(const struct model *model, uint64_t id);

/* Says in every answer that data is missing. `what` is a clause that outlives the model. */
void model_note_loss(struct model *model, const char *what);

struct model_health {
    size_t used_bytes, limit_bytes;
    uint64_t live_sessions, ended_sessions, evicted_sessions;
    uint64_t frames, lost_frames, samples; /* since the model was created */
};

struct model_health model_health(const struct model *model);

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
    void (*counter)(void *context, void **slot, const char *process, const char *name, double last,
                    uint32_t unit);
    void *context;
    /* So many more calls of the zone have had about this length. */
    void (*calls)(void *context, void **slot, const char *process, const struct zone_info *zone,
                  double length_ns, uint64_t count);
    void (*lock)(void *context, void **slot, const char *process, const char *name,
                 uint64_t added_ns);
    /* An older program may have told its past to another collector, so only its frames count. */
    uint64_t since_unix_ns;
};

void model_set_observer(struct model *model, struct observer observer);

#endif
