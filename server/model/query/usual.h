/* What is usual for the frame in scope: the median over the frames just before it. */
#ifndef SERVER_MODEL_QUERY_USUAL_H
#define SERVER_MODEL_QUERY_USUAL_H

#include "server/model/query/frames.h"

/* The row that a node counts in: that of its zone, its path or an edge. */
struct node_row {
    uint32_t row;   /* from 1; 0 for none */
    bool with_hier; /* no caller of it has brought its hier figures to that row */
};

struct usual_row {
    struct figures now, usual;
};

/* Zeroed, for each node of the chosen session. Only for SCOPE_FRAME, as are the others. */
struct node_row *usual_open(struct inquiry *inquiry);

/* The first is that of row 1. A row counts as 0 in a frame in which it did not run. */
const struct usual_row *usual_rows(struct inquiry *inquiry, const struct node_row *nodes,
                                   size_t row_count);
/* The same, and far cheaper, for rows that are whole channel zones. Here the first row is 0. */
const struct usual_row *usual_zone_rows(struct inquiry *inquiry, struct frame_sums *sums,
                                        size_t row_count);
double usual_length_ns(struct inquiry *inquiry);

struct figures usual_excess(const struct usual_row *row);

#endif
