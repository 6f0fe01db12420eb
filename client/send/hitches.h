/* Decides which frames send their timeline. */
#ifndef CLIENT_SEND_HITCHES_H
#define CLIENT_SEND_HITCHES_H

#include "client/fold/marks.h"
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
    double owed_bytes; /* timelines sent, less what the rate has paid off since */
    uint64_t worst_ns; /* of those */
};

/* Tells the folds which frames may be wanted, so that they keep no spans of the others. */
void hitches_publish(const struct hitches *hitches, struct marks *marks, double ns_per_tick);

/* Call it for each of the program's frames, in order. */
bool hitches_want_timeline(struct hitches *hitches, const struct frame *frame, struct mark mark);
void hitches_spend(struct hitches *hitches, const struct frame *frame, size_t bytes);

#endif
