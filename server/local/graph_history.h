/*
 * A report's graph, kept from one update to the next. Reading every frame of it anew would take
 * longer than all the rest of a report, so an update asks only for the newest few.
 */
#ifndef SERVER_LOCAL_GRAPH_HISTORY_H
#define SERVER_LOCAL_GRAPH_HISTORY_H

#include "server/local/store.h"

/* All zero is empty. */
struct graph_history {
    struct buffer columns; /* of struct column, oldest first */
    uint64_t subject;      /* a hash of what they show */
    struct zone_info zone; /* the selected one, with no file */
    char zone_name[256];
    size_t tail_columns; /* how many to ask for next time */
};

/*
 * As store_glance, for a query with PART_GRAPH. It may reset `arena`. The answer also has the
 * selected zone's `zone`, which like its columns lasts until the next call.
 */
bool graph_history_ask(struct graph_history *history, struct store_reader *reader,
                       struct query query, const struct row_sink *sink, struct arena *arena,
                       struct answer *answer, struct failure *failure);

#endif
