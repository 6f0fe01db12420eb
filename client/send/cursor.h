/* How much of a session one receiver has been sent. Each connection or file starts a new one. */
#ifndef CLIENT_SEND_CURSOR_H
#define CLIENT_SEND_CURSOR_H

#include "client/send/collect.h"

/* All zero is a receiver that has nothing. */
struct cursor {
    size_t zones, nodes, counters;
    uint32_t unit_changes;
    uint64_t catalog_version, catalog_moves;
    bool has_snapshot;
    uint64_t totals_sequence;  /* its totals hold every frame through this one */
    uint64_t history_sequence; /* the newest frame that it has */
    uint64_t position;         /* in the backlog */
};

/*
 * Appends what the receiver lacks, and stops adding frames once `out` holds `enough_bytes`.
 * Returns false when memory has run out; the receiver must then start again.
 */
bool cursor_catch_up(struct cursor *cursor, struct sender *sender, struct buffer *out,
                     size_t enough_bytes);

static inline bool cursor_has_all(const struct cursor *cursor, const struct sender *sender)
{
    return cursor->has_snapshot && cursor->position == sender->backlog.end;
}

#endif
