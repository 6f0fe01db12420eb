/* Follows a wait to the thread that it was for. */
#ifndef SERVER_MODEL_QUERY_AWAITED_H
#define SERVER_MODEL_QUERY_AWAITED_H

#include "server/model/query/suspects.h"

struct awaited {
    const struct suspect *suspect; /* NULL where no thread explains the wait */
    bool was_preempted;            /* for longer than it worked over its usual */
};

struct awaited awaited_find(const struct search *search, const struct suspect *wait);

/* Whether a zone is over its usual only because the frame is: it fills any frame, or keeps pace. */
bool runs_freely(const struct search *search, const struct usual_row *row);

/* Whether a zone that was blocked ran inside a wait zone, and so only did the waiting for it. */
bool blocks_inside_wait(const struct search *search, const struct suspect *work);

#endif
