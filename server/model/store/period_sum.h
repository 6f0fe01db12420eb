/* Adds up frames and periods of one session, for a coarser period or for an answer. */
#ifndef SERVER_MODEL_STORE_PERIOD_SUM_H
#define SERVER_MODEL_STORE_PERIOD_SUM_H

#include "server/model/store/history.h"

/* After any failure `failed` is set, and the sum is worthless. */
struct period_sum {
    const struct session *session;
    const struct pool *pool;
    bool failed;
    struct period_extent extent;
    struct histogram frame_ns;
    struct node_totals *nodes;       /* by position */
    struct counter_sample *counters; /* likewise; `counter` is 0 in one that was not set */
    struct histogram *call_ns;       /* by a zone's position */
    uint64_t subtotal_end;           /* the frames before it are in `nodes` already */
};

/* `pool` is an arena's. */
static inline struct period_sum period_sum_open(const struct session *session,
                                                const struct pool *pool)
{
    return (struct period_sum){.session = session, .pool = pool};
}

void period_extent_add(struct period_extent *into, const struct period_extent *added);

/* Frames come by rising number, and every kept one before `end` must follow. */
void period_sum_add_frame(struct period_sum *sum, const struct kept_frame *frame, uint64_t end,
                          struct arena *decoding);
void period_sum_add_period(struct period_sum *sum, const struct period *period,
                           enum period_kind kind, struct arena *decoding);

/* Appends its nodes and counters as the parts of a frame like `head`. */
bool period_sum_write_frame(struct period_sum *sum, struct frame head, struct buffer *out);
bool period_sum_write_calls(struct period_sum *sum, uint64_t sequence, struct buffer *out);

#endif
