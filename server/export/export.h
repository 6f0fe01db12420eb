/* Reports in every format. They show answers to queries, from whichever model gives them. */
#ifndef SERVER_EXPORT_EXPORT_H
#define SERVER_EXPORT_EXPORT_H

#include "protocol/answer.h"
#include "protocol/query.h"

#include <stdio.h>

/*
 * A model in this process, or a collector. It fails only when no answer comes, or one whose indices
 * and depths cannot be trusted.
 */
struct asker {
    bool (*ask)(void *context, const struct query *query, struct arena *arena,
                struct answer *answer, struct failure *failure);
    void *context;
};

/*
 * Writes one format. `query` gives the selection, scope, order and cut-offs, and for a call graph
 * the zone; the format adds the parts that it needs. Numbers have a decimal point in every locale.
 * Each is in its own file, so that a program links only the libraries of the formats that it uses.
 */
typedef bool export_function(struct asker asker, const struct query *query, FILE *out,
                             struct failure *failure);

export_function export_text, export_call_graph, export_slow_calls, export_tree, export_csv,
    export_frames, export_json, export_folded, export_pprof, export_trace, export_recording;

/* Exports to `path`. A failure leaves a file that is already there as it was. */
bool export_to_path(export_function *export, struct asker asker, const struct query *query,
                    const char *path, struct failure *failure);

#endif
