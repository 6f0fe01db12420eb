/*
 * Joins the channels' lock logs in the order of time. A wait is dealt out among those who let go of
 * its lock while it lasted, and summed for each lock, waiter and holder.
 */
#ifndef CLIENT_SEND_LOCK_WAITS_H
#define CLIENT_SEND_LOCK_WAITS_H

#include "client/send/sender.h"

/* Gives the measure lock_wait to every channel, once anything times locks. */
void lock_waits_declare(struct sender *sender);

/* Takes the logs up to that time into the frame that is running. */
void lock_waits_settle(struct sender *sender, uint64_t until_ticks);

/* Each adds to the message that sender->parts is writing. The first also adds to the totals. */
void lock_waits_send(struct sender *sender, struct frame *frame);
void lock_waits_send_totals(struct sender *sender, struct snapshot *snapshot);

/* For the timeline of the frame that was just sent. */
void lock_waits_list_spans(struct sender *sender, const struct frame *frame,
                           struct timeline *timeline);

/* For a frame that was sent or discarded. */
void lock_waits_end_frame(struct sender *sender);

/* Looks who waits for whom at this moment, for the next heartbeat. */
void lock_waits_look(struct sender *sender);
void lock_waits_list_present(const struct sender *sender, struct heartbeat *heartbeat);

#endif
