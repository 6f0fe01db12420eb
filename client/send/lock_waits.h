/*
 * Joins the channels' lock logs in the order of time. A wait is dealt out among those who let go of
 * its lock while it lasted, and summed for each lock, waiter and holder.
 */
#ifndef CLIENT_SEND_LOCK_WAITS_H
#define CLIENT_SEND_LOCK_WAITS_H

#include "client/send/session.h"

/* Gives the measure lock_wait to every channel, once anything times locks. */
void lock_waits_declare(struct session *session);

/* Takes the logs up to that time into the frame that is running. */
void lock_waits_settle(struct session *session, uint64_t until_ticks);

/* Each adds to the message that session->parts is writing. The first also adds to the totals. */
void lock_waits_send(struct session *session, struct frame *frame);
void lock_waits_send_totals(struct session *session, struct snapshot *snapshot);

/* For the timeline of the frame that was just sent. */
void lock_waits_list_spans(struct session *session, const struct frame *frame,
                           struct timeline *timeline);

/* For a frame that was sent or discarded. */
void lock_waits_end_frame(struct session *session);

/* Looks who waits for whom at this moment, for the next heartbeat. */
void lock_waits_look(struct session *session);
void lock_waits_list_present(const struct session *session, struct heartbeat *heartbeat);

#endif
