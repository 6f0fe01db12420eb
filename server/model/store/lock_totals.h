/* A session's waits for locks over the whole run: a sum for each lock, waiter and holder. */
#ifndef SERVER_MODEL_STORE_LOCK_TOTALS_H
#define SERVER_MODEL_STORE_LOCK_TOTALS_H

#include "server/model/store/state.h"

enum lock_total_change { LOCKS_ADD, LOCKS_REPLACE };

/* With `tells`, the observer hears of what is new. What finds no memory counts as unkept. */
void lock_totals_take(struct session *session, const struct lock_wait *sums, size_t count,
                      enum lock_total_change change, bool tells);

/* As parts of a snapshot. */
bool lock_totals_write(const struct session *session, struct buffer *out);

/* The two arrays map the positions of `from` to the ids of `into`. */
void lock_totals_merge(struct session *into, const struct session *from, const uint32_t *zone_ids,
                       const uint32_t *channels);

void lock_totals_forget(struct session *session);

static inline uint32_t lock_side_zone(const struct session *session, struct lock_side side)
{
    return side.zone ? session_zone(session, side.zone) : OUTSIDE_ZONE;
}

#endif
