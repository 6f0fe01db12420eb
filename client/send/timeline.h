/* Writes the spans of all channels in one frame. */
#ifndef CLIENT_SEND_TIMELINE_H
#define CLIENT_SEND_TIMELINE_H

#include "client/send/sender.h"

/* Appends it to the frame in the backlog. Returns its size, which is 0 if memory ran out. */
size_t timeline_write(struct sender *sender, const struct frame *frame, uint64_t mark_index,
                      size_t most_spans, bool captured);

/* Appends the spans of a late slice, for a frame that began at `start_ticks` and has a timeline. */
void timeline_write_late(struct sender *sender, const struct frame *frame,
                         const struct intake *intake, struct slice *slice, uint64_t start_ticks);

#endif
