/*
 * Keeps the past by time once its frames have aged out, ever more coarsely as it gets older. What
 * finds no memory here leaves a gap in the numbers, which an answer then reports.
 */
#ifndef SERVER_MODEL_STORE_PERIODS_H
#define SERVER_MODEL_STORE_PERIODS_H

#include "server/model/store/state.h"

#define SECOND_NS UINT64_C(1000000000)

/* Call it before the oldest frame of the history is evicted. */
void periods_age_oldest(struct series *series);

/* Call it before the automatic frames are forgotten: their time stays, as that of no frame. */
void periods_unnumber(struct series *series);

/* Call it with each new frame that is not late. Only one without a number is kept here. */
void periods_note_frame(struct series *series, const struct message_parts *parts, bool numbered);

/* `message` is the encoded `lengths`, which are not totals. */
void periods_add_calls(struct session *session, const struct call_lengths *lengths,
                       struct bytes message);

/* Coarsens periods until they are within their shares of the memory. */
void periods_settle(struct model *model);

/* Frees some memory whatever the shares, unless there are no periods. */
bool periods_shed(struct model *model);

void periods_forget(struct period_list *list);

#endif
