/*
 * Applies the channels' block logs to the live blocks, in the order of their turns, and so learns
 * by how much each node's live bytes have changed.
 */
#ifndef CLIENT_SEND_LIVE_BYTES_H
#define CLIENT_SEND_LIVE_BYTES_H

#include "client/send/intake.h"
#include "client/send/live_blocks.h"
#include "client/send/parts.h"

/* Whether this process counts allocations. Relaxed, and never cleared. */
extern _Atomic bool allocations_are_counted;

struct live_bytes {
    struct live_blocks blocks;
    uint64_t last_turn;       /* that may be applied, as all events before it have been folded */
    size_t declared_channels; /* of the catalog */
    struct buffer changes;    /* struct live_change, by node */
    struct buffer changed;    /* uint32_t: the nodes whose change has yet to be sent */
    struct buffer queue;      /* scratch */
};

void live_bytes_init(struct live_bytes *live);
void live_bytes_release(struct live_bytes *live);

/* Tells the catalog's new channels that their allocations are counted, if they are. */
void live_bytes_declare(struct live_bytes *live, struct catalog *catalog);

/* Applies what happened while there were at most `mark_count` marks. */
void live_bytes_settle(struct live_bytes *live, const struct buffer *intakes, struct turns *turns,
                       uint64_t mark_count);

/* For when nodes' totals have moved: what node `id`, up to `count`, has goes to `places[id]`. */
void live_bytes_move(struct live_bytes *live, const uint32_t *places, uint32_t count);

/* Moves the changes into the frame that is being made. Those of a dropped frame so go to the next.
 */
void live_bytes_send(struct live_bytes *live, struct catalog *catalog, struct parts *parts);

#endif
