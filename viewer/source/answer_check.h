/* Stands between a collector's bytes and the code that draws them. */
#ifndef VIEWER_SOURCE_ANSWER_CHECK_H
#define VIEWER_SOURCE_ANSWER_CHECK_H

#include "protocol/answer.h"

/* Whether every index, enum, window and depth in `answer` is one that can be relied on. */
bool answer_check(const struct answer *answer, struct failure *failure);

/* Decodes within a limit on memory, and checks. The answer points only into `arena`. */
bool answer_decode(struct bytes message, struct arena *arena, struct answer *answer,
                   struct failure *failure);

#endif
