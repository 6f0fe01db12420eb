/*
 * The sums by node of a run of frames in the history, so that a long range need not decode each.
 * The run's first frame owns it, and takes it along when it ages out.
 */
#ifndef SERVER_MODEL_SUBTOTAL_H
#define SERVER_MODEL_SUBTOTAL_H

#include "server/model/session.h"

struct subtotal {
    uint64_t first, end; /* it holds every frame from `first` to before `end` */
    uint64_t length_ns;
    uint32_t node_count;
    struct node_totals nodes[];
};

/* Call these with a frame that has just been kept, or extended by late parts. */
void subtotal_add_frame(struct kept_frame *frame, const struct parts *parts);
void subtotal_amend_frame(const struct kept_frame *frame, const struct parts *parts);

/* For a frame that is leaving its history. */
void subtotal_forget(struct kept_frame *frame);

#endif
