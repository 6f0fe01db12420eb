/* The slowest calls of each zone, encoded. They stay, so that any collector can be given them. */
#ifndef CLIENT_SEND_SLOW_CALLS_H
#define CLIENT_SEND_SLOW_CALLS_H

#include "client/base/names.h"
#include "protocol/calls.h"

struct slow_calls {
    struct buffer zones;
    struct buffer messages; /* some of which no zone holds any more */
    size_t held_bytes;
    struct buffer over_limit; /* messages that are to be sent whether or not they are held */
    uint64_t new_zone_ns;     /* what a call must take to get its zone a place, if it is no wait */
    bool has_news;
    bool has_record; /* among the news is a zone's longest call so far */
};

void slow_calls_init(struct slow_calls *slow);
void slow_calls_release(struct slow_calls *slow);

/* Keeps the call if it is among the slowest of `zone`, whose id it has, or is over the limit. */
void slow_calls_offer(struct slow_calls *slow, struct name *zone, const struct slow_call *call);

/*
 * Appends those that it has not yet written, of which the urgent are a zone's longest and those
 * over the limit. Out of memory the rest stay new.
 */
void slow_calls_write_news(struct slow_calls *slow, bool only_urgent, struct buffer *out);

bool slow_calls_write_all(const struct slow_calls *slow, struct buffer *out);

#endif
