/* What the worker keeps of contended locks. lock_waits.c works on it. */
#ifndef CLIENT_SEND_LOCK_SUMS_H
#define CLIENT_SEND_LOCK_SUMS_H

#include "client/fold/channel.h"
#include "client/send/lock_naming.h"

enum { LOCK_INDEX_BITS = 12 };

/* One channel's log, and the wait that it is in. Times are ticks. */
struct lock_intake {
    struct buffer records;
    size_t next;
    struct lock_wait wait; /* its lock is NULL for none; its holder is the last to have let go */
    struct lock_attempt attempt;
    uint64_t since, filed_to, released_at;
    uint64_t seen_release; /* at the last heartbeat */
    uint32_t seen_holder;
};

/* It is mapped at the first wait, and only what is used becomes resident. */
struct lock_sums {
    uint16_t index[1 << LOCK_INDEX_BITS];   /* places in `totals`, from 1 */
    uint16_t place_in_frame[MAX_LOCK_SUMS]; /* of each of those, from 1 */
    uint16_t total_of[MAX_LOCK_SUMS];       /* of each of the frame's */
    size_t total_count, frame_count, span_count, present_count;
    uint64_t shortest_span_ns; /* that is still kept */
    struct lock_naming naming;
    struct lock_wait totals[MAX_LOCK_SUMS], in_frame[MAX_LOCK_SUMS];
    struct lock_wait spans[MAX_LOCK_SPANS], present[MAX_LOCK_SPANS];
    uint32_t involved[CHANNEL_LIMIT]; /* the intakes that wait or have records */
};

#endif
