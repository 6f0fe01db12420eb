/* The frames that a query's choice covers, and their sums by zone. */
#ifndef SERVER_MODEL_QUERY_FRAMES_H
#define SERVER_MODEL_QUERY_FRAMES_H

#include "server/model/query/inquiry.h"
#include "server/model/store/archive.h"

/* The position in the history of the first frame that is after a reset, and the thread's own. */
uint32_t frames_first_shown(const struct choice *choice, const struct series *series);

/* The lowest number from `low` on at which every kept frame starts at or after `ns`. */
uint64_t frames_number_at(struct series *series, uint64_t low, uint64_t ns);

/* How many of the newest frames can still get late samples in the chosen channels. */
uint32_t frames_unsettled(const struct choice *choice);

/* A hash of the axis, the chosen channels and the first frame that counts. */
uint64_t frames_subject(const struct choice *choice);

struct frame_info frames_info(const struct series *series, struct frame_group frame);

static inline struct frame_group frames_as_group(const struct kept_frame *frame)
{
    return (struct frame_group){frame->number, frame->start_ns, frame->length_ns, frame->marks};
}

/* Adds the frame's samples, or only its late ones, to totals that stand at the nodes' positions. */
bool frames_sum_nodes(struct inquiry *inquiry, const struct session *session,
                      const struct kept_frame *frame, bool only_late, struct node_totals *totals);

/* One frame's quantities in the chosen channels, for each entry that has a row. */
struct frame_sums {
    uint32_t *row_of_channel_zone;
    uint32_t *known_of_channel_zone; /* its set of measures */
    /*
     * Whether it takes the further measures too. It starts so if the query is of one of them, and
     * can be set before the first frame is taken.
     */
    bool with_further;
    bool with_idle_levels; /* then also a zone that did not run, but whose level changed */
    uint64_t (*rows)[QUANTITY_COUNT];
    uint32_t *lacking;  /* with_further: by row, the measures that are absent in this frame */
    LIST(uint32_t) ran; /* the rows that are not all zero */
};

/* A row has a level's rise and its fall apart. */
static inline int64_t frame_sums_value(const uint64_t *row, uint32_t quantity)
{
    return (int64_t)row[quantity] -
           (quantity_is_level(quantity) ? (int64_t)row[quantity + QUANTITY_OF(1)] : 0);
}

bool frame_sums_open(struct inquiry *inquiry, const struct choice *choice, size_t row_count,
                     struct frame_sums *sums);

/* The same with a row for each of the session's zones, at its position. */
bool frame_sums_open_by_zone(struct inquiry *inquiry, const struct choice *choice,
                             struct frame_sums *sums);

/* NULL stands for a frame in which nothing ran. */
void frame_sums_take(struct frame_sums *sums, const struct kept_frame *frame);

#endif
