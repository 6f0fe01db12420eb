/* The frames that a series keeps: the latest, the worst with their neighbours, and subtotals. */
#ifndef SERVER_MODEL_STORE_HISTORY_H
#define SERVER_MODEL_STORE_HISTORY_H

#include "server/model/store/kept_frame.h"

/*
 * The sums by node of a run of frames in the history, so that a long range need not decode each.
 * The run's first frame owns it, and takes it along when it ages out.
 */
struct subtotal {
    uint64_t first, end; /* it holds every frame from `first` to before `end` */
    uint64_t length_ns;
    uint32_t node_count;
    struct node_totals nodes[];
};

/* Call these with a frame that has just been kept, or extended by late parts. */
void subtotal_add_frame(struct kept_frame *frame, const struct message_parts *parts);
void subtotal_amend_frame(const struct kept_frame *frame, const struct message_parts *parts);

/* The position in the history of the first frame at or after `number`. */
uint32_t series_position(const struct series *series, uint64_t number);

/* The nearest frame in memory at or after `number`, or at or before it. */
struct kept_frame *series_frame_from(const struct series *series, uint64_t number);
struct kept_frame *series_frame_until(const struct series *series, uint64_t number);

/* Makes it the latest frame and, memory permitting, the end of the history. */
void series_keep(struct series *series, struct kept_frame *frame);
void series_evict_oldest(struct series *series);

/* Frames come by rising number. Those of a digest are in no history, and this holds the last. */
void series_rank_frame(struct series *series, struct kept_frame *frame, bool of_digest);

/* The frame `number`, if it is kept for the usual of the worst frame `worst`. */
const struct kept_frame *series_before_worst(const struct series *series, uint64_t worst,
                                             uint64_t number);
/* The next to save of the worst frames, the one after each, and up to `earlier` before each. */
const struct kept_frame *series_worst_to_save(const struct series *series, uint64_t number,
                                              size_t earlier);

void series_drop_least_worst(struct series *series);
void series_forget_worst(struct series *series);
void series_forget_history(struct series *series);

#endif
