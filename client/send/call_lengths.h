/* How long each zone's calls took: in the whole run, and since that was last sent. */
#ifndef CLIENT_SEND_CALL_LENGTHS_H
#define CLIENT_SEND_CALL_LENGTHS_H

#include "protocol/calls.h"

enum { LENGTH_ZONES_IN_A_MESSAGE = 256 };

struct length_totals {
    struct buffer zones; /* by id */
    struct buffer pages;
    bool has_news;
    uint64_t sequence, end_ns; /* of the last stretch */

    /* Scratch. */
    struct zone_lengths listed[LENGTH_ZONES_IN_A_MESSAGE];
    struct call_bin bins[2 * HISTOGRAM_BINS];
};

/* `totals` is zeroed memory. */
void length_totals_init(struct length_totals *totals);
void length_totals_release(struct length_totals *totals);

/* So many calls of the zone with this id have ended, each about this long. */
void length_totals_add(struct length_totals *totals, uint32_t zone, uint64_t length_ns,
                       uint64_t calls);

/* Appends the calls that are new, as the stretch up to `end_ns`. Out of memory they stay new. */
bool length_totals_write_stretch(struct length_totals *totals, uint64_t end_ns, struct buffer *out);

/* Appends the totals of all stretches so far. */
bool length_totals_write_all(struct length_totals *totals, struct buffer *out);

#endif
