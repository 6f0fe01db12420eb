/* One frame of the history: its messages as they came, and its sums by zone for quick scans. */
#ifndef SERVER_MODEL_KEPT_FRAME_H
#define SERVER_MODEL_KEPT_FRAME_H

#include "server/model/state.h"

/* Set in a cell that holds the upper halves of its site's numbers. Cells of one site add up. */
#define CELL_UPPER (UINT32_C(1) << 31)

struct cell {
    uint32_t site;
    uint32_t quantities[3]; /* by enum query_quantity */
};

struct counter_value {
    uint32_t counter;
    double last;
};

struct kept_frame {
    uint64_t number, start_ns, length_ns, sequence;
    uint64_t lost_before; /* how many frames are missing right before it */
    uint32_t marks;
    uint16_t references, amendments;

    struct series *series; /* while it is in that series' history */
    struct kept_frame *prev, *next;
    struct subtotal *subtotal;  /* that begins with it, or NULL */
    uint64_t place_in_subtotal; /* from 1; 0 where none holds it */

    /* One allocation, in this order. */
    struct cell *cells;
    struct counter_value *counters;
    struct bytes messages; /* each after its length; late ones follow the frame's own */
    uint32_t cell_count, counter_count;

    struct bytes timeline; /* its messages, each after its length */
};

/* The messages that together make one frame, snapshot or timeline. */
struct parts {
    void *items; /* decoded */
    size_t count;
    struct bytes encoded; /* each after its length, unless `bare` */
    bool bare;
};

struct tally;

/* Decodes messages that each follow their length. */
bool parts_decode(struct parts *parts, struct bytes encoded, const struct schema *schema,
                  struct arena *arena, struct failure *failure);

/* A frame with one reference, or NULL out of memory. */
struct kept_frame *kept_frame_create(const struct pool *pool, const struct parts *parts,
                                     const struct tally *tally);

/* Out of memory, or amended too often, these leave the frame as it was. The caller holds a
 * reference. */
bool kept_frame_extend(struct kept_frame *frame, const struct pool *pool, const struct parts *parts,
                       const struct tally *tally);
bool kept_frame_set_timeline(struct kept_frame *frame, const struct pool *pool,
                             const struct parts *parts);

size_t kept_frame_body_size(const struct kept_frame *frame);
size_t kept_frame_cost(const struct kept_frame *frame);

/* Both take NULL. */
struct kept_frame *kept_frame_hold(struct kept_frame *frame);
void kept_frame_release(struct kept_frame *frame, const struct pool *pool);

#endif
