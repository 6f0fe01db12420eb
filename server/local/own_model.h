/* The process's one model, which the client's tap feeds. The client's lock guards it. */
#ifndef SERVER_LOCAL_OWN_MODEL_H
#define SERVER_LOCAL_OWN_MODEL_H

#include "server/export/export.h"
#include "server/model/model.h"

/* A reader that is opened at its first question, and again in a forked child. All zero is new. */
struct own_model_reader {
    struct reader *reader;
    uint64_t session;
};

/* The tap's `take`. */
bool own_model_take(uint64_t session, struct bytes stream);

/*
 * Folds what is pending, and answers. Any status but ANSWER_OK is a failure. A NULL `reader` is the
 * one that all calls without a view share.
 */
bool own_model_ask(struct own_model_reader *reader, const struct query *query, struct arena *arena,
                   struct answer *answer, struct failure *failure);

/* For exports, which also show the problems and the open zones as they are now. */
struct asker own_model_asker(struct own_model_reader *reader);

void own_model_close_reader(struct own_model_reader *reader);

#endif
