/*
 * Reads a series' frames for a query, from memory or the archive. A frame that is returned lasts
 * only until the next is asked for.
 */
#ifndef SERVER_MODEL_FRAMES_H
#define SERVER_MODEL_FRAMES_H

#include "server/model/inquiry.h"

/* How long after its frame a late message is looked for. */
enum { LATE_FRAMES = 32 };

/* The nearest frame at or after `number`, or at or before it; NULL if there is none. */
const struct kept_frame *frames_from(struct series *series, uint64_t number);
const struct kept_frame *frames_until(struct series *series, uint64_t number);
const struct kept_frame *frames_exactly(struct series *series, uint64_t number);

/* The number at which the history in memory starts. */
uint64_t frames_memory_start(const struct series *series);

/* Whether the frame with this number is to be looked for in the archive. */
bool frames_archived(const struct series *series, uint64_t number);

/* The last number, in that direction, of the archived stretches next to it that lack the mark. */
uint64_t frames_skip_unmarked(const struct series *series, uint64_t number, bool forward,
                              uint32_t mark);

/* The position in the history of the first frame that is after a reset, and the thread's own. */
uint32_t frames_first_shown(const struct choice *choice, const struct series *series);

/* How many of the newest frames can still get late samples in the chosen channels. */
uint32_t frames_unsettled(const struct choice *choice);

/* A hash of the axis, the chosen channels and the first frame that counts. */
uint64_t frames_subject(const struct choice *choice);

struct frame_info frames_info(const struct series *series, struct stretch frame);

static inline struct stretch frames_stretch(const struct kept_frame *frame)
{
    return (struct stretch){frame->number, frame->start_ns, frame->length_ns, frame->marks};
}

/* Decodes a frame's messages or timeline. That lasts until the next is decoded or asked for. */
bool frames_decode(struct inquiry *inquiry, struct bytes encoded, const struct schema *schema,
                   struct parts *parts);

/* Adds the frame's samples, or only its late ones, to totals that stand at the nodes' positions. */
bool frames_sum_nodes(struct inquiry *inquiry, const struct session *session,
                      const struct kept_frame *frame, bool only_late, struct node_totals *totals);

/* One frame's quantities in the chosen channels, for each entry that has a row. */
struct frame_sums {
    uint32_t *row_of_site;
    uint64_t (*rows)[QUANTITIES];
    LIST(uint32_t) ran; /* the rows that are not all zero */
};

bool frame_sums_open(struct inquiry *inquiry, const struct choice *choice, size_t row_count,
                     struct frame_sums *sums);

/* The same with a row for each of the session's zones, at its position. */
bool frame_sums_open_by_zone(struct inquiry *inquiry, const struct choice *choice,
                             struct frame_sums *sums);

/* NULL stands for a frame in which nothing ran. */
void frame_sums_take(struct frame_sums *sums, const struct kept_frame *frame);

/* replay.c: only for a number that is archived. */
const struct kept_frame *replay_from(struct series *series, uint64_t number);
const struct kept_frame *replay_until(struct series *series, uint64_t number);

#endif
