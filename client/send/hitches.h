/* Decides which frames send their timeline, and with how many spans. */
#ifndef CLIENT_SEND_HITCHES_H
#define CLIENT_SEND_HITCHES_H

#include "client/fold/marks.h"
#include "protocol/bounds.h"
#include "protocol/stream.h"

enum timeline_mode { TIMELINE_AUTO, TIMELINE_OVER, TIMELINE_ALL, TIMELINE_OFF };

struct timeline_policy {
    enum timeline_mode mode;
    uint64_t over_ns; /* for TIMELINE_OVER */
};

enum { RECENT_FRAMES = 31 };

struct hitches {
    struct timeline_policy policy;
    uint64_t recent_ns[RECENT_FRAMES];
    uint64_t sorted_ns[RECENT_FRAMES]; /* the same, shortest first */
    uint64_t seen;
    double total_ns; /* of those seen */
    uint64_t
        worst_ns[MAX_WORST_FRAMES]; /* of the run, as the collector ranks them; shortest first */

    /* Timelines sent, less what the rate has paid off since: of slow frames, and of other worst. */
    double owed_bytes, owed_for_worst_bytes;
    uint64_t longest_owed_ns; /* of the slow ones */
    bool is_for_worst;        /* the last timeline that was wanted */
};

/* Tells the folds which frames may be wanted, so that they keep no spans of the others. */
void hitches_publish(const struct hitches *hitches, struct marks *marks, double ns_per_tick);

/* Call it for each of the program's frames, in order. Returns the most spans to send, or 0. */
size_t hitches_allow_spans(struct hitches *hitches, const struct frame *frame, struct mark mark);
void hitches_spend(struct hitches *hitches, const struct frame *frame, size_t bytes);

#endif
