/* One request to each running process of an answer, and their replies. */
#ifndef VIEWER_SOURCE_ASKING_H
#define VIEWER_SOURCE_ASKING_H

#include "viewer/source/source.h"

struct asking {
    size_t awaited, done;
    int64_t deadline_ms;
    struct failure objection; /* the last one, or empty */
};

/* It fills in the request's id and session. */
bool asking_begin(struct asking *asking, struct source *source, const struct summary *summary,
                  struct request request, struct failure *failure);

/* Takes the replies that the source has read. Returns true once: when no more are awaited. */
bool asking_step(struct asking *asking, struct source *source);

#endif
