/* Sums a range of frames by node. A range that only grows from query to query is cheap. */
#ifndef SERVER_MODEL_QUERY_RANGE_SUMS_H
#define SERVER_MODEL_QUERY_RANGE_SUMS_H

#include "server/model/query/inquiry.h"

/* The sums of a range of frames, kept because a viewer asks for the same range many times. */
struct range_sums {
    uint64_t subject; /* a hash of the series and, for a thread's totals, of when they start */
    uint64_t late_sequence, late_number;
    uint32_t node_count;
    uint64_t first, end; /* they hold the frames from `first` to before `end` */
    uint64_t frames, length_ns;
    struct node_totals *nodes;
};

/* The reader's own sums if it pays and there is memory for them, else `spare`. */
const struct range_sums *range_sums_take(struct inquiry *inquiry, const struct choice *choice,
                                         uint64_t first, uint64_t last, struct range_sums *spare);
void range_sums_forget(struct range_sums *sums, struct model *model);

#endif
