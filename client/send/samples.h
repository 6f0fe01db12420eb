/* Turns a slice's tallies into the samples of a frame, and adds those to the totals. */
#ifndef CLIENT_SEND_SAMPLES_H
#define CLIENT_SEND_SAMPLES_H

#include "client/send/sender.h"

/* The frame's parts have been begun. */
void samples_add(struct sender *sender, const struct intake *intake, struct slice *slice,
                 const struct frame *frame);

#endif
