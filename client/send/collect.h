/* A pass over all channels: folds their events, and makes frames of the slices. */
#ifndef CLIENT_SEND_COLLECT_H
#define CLIENT_SEND_COLLECT_H

#include "client/send/sender.h"

enum collect_flag {
    COLLECT_OPEN_ZONES = 1 << 0,
    COLLECT_IMPATIENT = 1 << 1, /* the run ends: do not wait for edges that are half written */
    COLLECT_CALLS =
        1 << 2, /* the calls' lengths and the slowest go out now, and not within a second */
};

/* Folds what is pending, and makes a batch of frames. Returns true if there are more to make. */
bool sender_collect(struct sender *sender, unsigned flags);

/* Cuts an automatic frame if one is due. Returns the ns until the next is, or UINT64_MAX. */
uint64_t sender_cut_automatically(struct sender *sender);

#endif
