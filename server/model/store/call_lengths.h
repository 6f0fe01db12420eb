/* How long each zone's calls took: a histogram for each zone of a session that has any. */
#ifndef SERVER_MODEL_STORE_CALL_LENGTHS_H
#define SERVER_MODEL_STORE_CALL_LENGTHS_H

#include "server/model/store/state.h"

/* The calls that a zone had had when a reader reset it. */
struct hidden_lengths {
    const struct reader *reader;
    struct hidden_lengths *next;
    struct histogram ns;
};

/* Of its histograms only the bins and the count hold. */
struct counted_zone {
    struct histogram ns;
    uint64_t sequence; /* it holds every stretch up to this one */
    /* The stretches of which the observer has yet to hear, though they are in the totals. */
    uint64_t untold_after, untold_through;
    struct hidden_lengths *hidden;
    void *observer_slot;
};

/* Checks the message, and adds or replaces what it holds. */
bool call_lengths_take(struct session *session, struct bytes message, struct failure *failure);

/* Appends the totals, as messages. */
bool call_lengths_write(const struct session *session, struct buffer *out);

/* Adds the zone's calls that the reader sees, or with NULL all of them. */
bool call_lengths_add_up(const struct known_zone *zone, const struct reader *reader,
                         struct histogram *sum, const struct pool *pool);

/* From now on the reader sees only later calls. */
bool call_lengths_hide(struct session *session, const struct reader *reader);
/* For one reader, or with NULL for all. */
void call_lengths_unhide(struct session *session, const struct reader *reader);

/* `zone_ids` has, for each position in `from`, the zone's id in `into`. */
bool call_lengths_merge(struct session *into, const struct session *from, const uint32_t *zone_ids);

void call_lengths_forget(struct session *session);

#endif
