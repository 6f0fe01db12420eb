/* The process's one model, which the client's tap feeds. The client's lock guards it. */
#ifndef SERVER_LOCAL_STORE_H
#define SERVER_LOCAL_STORE_H

#include "server/export/export.h"
#include "server/model/model.h"

/* A reader that is opened at its first question, and again in a forked child. All zero is new. */
struct store_reader {
    struct reader *reader;
    uint64_t session;
};

/* The tap's `take` and `prepare`. */
bool store_take(uint64_t session, struct bytes stream, const struct frame *frame);
void store_prepare(uint64_t session);

/*
 * Folds what is pending, and answers. Any status but ANSWER_OK is a failure. A NULL `reader` is the
 * one that all calls without a view share.
 */
bool store_ask(struct store_reader *reader, const struct query *query, struct arena *arena,
               struct answer *answer, struct failure *failure);

/* The same through reader_glance. The session lasts as long as the process. */
bool store_glance(struct store_reader *reader, const struct query *query,
                  const struct row_sink *sink, struct arena *arena, struct answer *answer,
                  struct failure *failure);

/* For exports, which also show the problems and the open zones as they are now. */
struct asker store_asker(struct store_reader *reader);

void store_close_reader(struct store_reader *reader);

#endif
