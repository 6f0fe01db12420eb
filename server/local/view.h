/* A view's state, and the query that it stands for. */
#ifndef SERVER_LOCAL_VIEW_H
#define SERVER_LOCAL_VIEW_H

#include "server/local/own_model.h"

#include <iprof/local.h>

enum { DEFAULT_GRAPH_FRAMES = 120 };

/* A row of the latest report, which the cursor's calls refer to. */
struct listed_row {
    uint64_t key;
    iprof_role role;
};

struct iprof_view {
    struct own_model_reader reader;
    iprof_view_options options; /* it owns the channel's name */
    uint64_t selected;          /* a zone's key, or 0 */
    bool holds_frame;
    uint64_t frame;
    uint64_t graph_end; /* where the graph stands still while a frame is held */

    struct buffer rows;        /* of struct listed_row */
    bool listed;               /* `rows` are those of this mode and selection */
    const void *newest_report; /* that they are of; only ever compared */
    size_t cursor;
    struct listed_row followed; /* what the cursor stays on; a key of 0 keeps its index instead */
};

/* These take NULL for the view of calls that have none. */
struct own_model_reader *view_reader(iprof_view *view);
struct query view_query(const iprof_view *view);

/* A call graph needs a zone: with none selected, this selects the one with the most hier time. */
bool view_prepare(iprof_view *view, struct arena *arena, struct failure *failure);

/* Notes the rows of a new report, and finds the cursor among them. */
bool view_take_rows(iprof_view *view, const struct listed_row *rows, size_t count);

/* Holds the summary's frame. The graph stands still, unless the frame is outside it. */
void view_hold_frame(iprof_view *view, const struct summary *summary);

#endif
