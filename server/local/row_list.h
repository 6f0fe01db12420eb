/* A report's public rows, while they are being made. */
#ifndef SERVER_LOCAL_ROW_LIST_H
#define SERVER_LOCAL_ROW_LIST_H

#include "server/local/view.h"

struct row_list {
    struct arena *arena;
    uint64_t selected; /* a zone's key, or 0 */
    iprof_report_row *rows;
    const iprof_report_row **pointers;
    struct listed_row *listed;
    size_t count;
};

/* Replaces the rows with those of a table of zones. */
struct row_sink row_list_sink(struct row_list *list);

/* Replaces a table of the callers and callees with the answer's call graph. False out of memory. */
bool row_list_to_call_graph(struct row_list *list, const struct answer *answer);

#endif
