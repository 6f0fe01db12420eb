/* How exports get answers that they can rely on. */
#ifndef SERVER_EXPORT_ASK_H
#define SERVER_EXPORT_ASK_H

#include "protocol/bounds.h"
#include "server/export/export.h"

/* Every row of an answer's tree has a smaller depth. */
enum { MAX_TREE_DEPTH = MAX_NODE_DEPTH + 2 };

/* Asks for `parts`, whole, whatever window `query` has. Any status but ANSWER_OK is a failure. */
bool export_ask(struct asker asker, const struct query *query, uint32_t parts, struct arena *arena,
                struct answer *answer, struct failure *failure);

typedef bool page_writer(void *context, const struct query *query, const struct answer *answer,
                         struct failure *failure);

/*
 * Passes each page of the answer to `write`, which writes to `out`, and flushes that. The pages
 * stay with the session of the first, also when a newer one connects meanwhile.
 */
bool export_pages(struct asker asker, const struct query *query, uint32_t parts, page_writer *write,
                  void *context, FILE *out, struct failure *failure);

/* The row among the answer's zones that has this key, or NULL. */
const struct zone_row *answer_zone(const struct answer *answer, uint64_t key);

/* Fails if anything that was written to `out` did not arrive. */
bool export_flush(FILE *out, struct failure *failure);

/* So that later answers are of the same stretch, while the program goes on. */
void query_pin_stretch(struct query *query, const struct summary *summary);

/* For folded stacks and pprof. Without cut-offs, it merges the paths that are too small to draw. */
struct query query_of_stacks(const struct query *query);

#endif
