/*
 * The fold turns one channel's events into a tally for each call path.
 *
 * It replays the events against a stack of open calls. The time between two events goes to the
 * innermost one, a begin finds or adds the path below it, and an end pops it. So a call costs the
 * same however deep it is, and what the fold keeps follows the number of paths, not of calls.
 *
 * fold_events can take any event, one step at a time. Nearly all are begins on paths that exist and
 * ends of the innermost call, which quick_zones.c and quick_functions.c take in runs. Those stop at
 * anything else, and must give exactly what the steps would.
 *
 * The fold reads no clock and takes no lock: its caller does both. It uses no malloc, as a
 * program's thread may run it from any zone.
 */
#ifndef CLIENT_FOLD_FOLD_H
#define CLIENT_FOLD_FOLD_H

#include "client/fold/ring.h"
#include "client/fold/state.h"

/* How far one call of fold_events may go. */
struct fold_bounds {
    uint64_t head;       /* the index before which every event to be taken starts */
    uint64_t horizon;    /* later stamps are taken as this: no mark can be added before it */
    uint64_t mark_count; /* the marks that there were when the horizon was set */
    uint64_t last_cut;   /* stop before passing more marks than this */
    /* An unfilled slot is given up if the event after it is older than this. */
    uint64_t abandoned_before;
};

/* The fold starts at index `tail`, behind every mark that is not sealed. */
bool fold_init(struct fold *fold, struct marks *marks, uint64_t tail);
void fold_release(struct fold *fold);

/* Clears the slots that it has read. */
void fold_events(struct fold *fold, struct ring *ring, struct fold_bounds bounds);

/* Passes marks up to `mark_count`. Events that are published later count in the next frame. */
void fold_cut_through(struct fold *fold, uint64_t mark_count);

/* For a forked child: keeps only the owner and the open zones, with no time or calls. */
bool fold_restart(struct fold *fold, struct marks *marks, uint32_t thread);

#endif
