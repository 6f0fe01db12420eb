/* Makes frames of the channels' slices: adds them to the totals and puts them in the backlog. */
#ifndef CLIENT_SEND_FRAMES_H
#define CLIENT_SEND_FRAMES_H

#include "client/send/intake.h"

/* The program's frame that ends at this mark, and the channels' own frames before it. */
void frames_make(struct session *session, uint64_t mark_index);

/* The channels' own and late frames that are ready once `mark_count` marks have their frames. */
void frames_make_own(struct session *session, uint64_t mark_count);

/* The channel's slice of the frame that ends at this mark, or NULL. */
static inline struct slice *frames_slice(const struct intake *intake, uint64_t mark_index)
{
    struct slice *slice = intake_peek(intake);
    return slice && slice->kind == SLICE_FRAME && slice->mark <= mark_index ? slice : NULL;
}

/* A text as it is sent, in a frame that began at session->cut_ticks. */
struct remark frames_remark(const struct session *session, const struct intake *intake,
                            const struct kept_text *text, const struct frame *frame);

#endif
