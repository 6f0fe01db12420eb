/* How far the exchange of queries and answers with the source has come. */
#ifndef VIEWER_TOP_STATE_FETCHER_H
#define VIEWER_TOP_STATE_FETCHER_H

#include "protocol/query.h"

struct fetcher {
    struct arena arenas[2]; /* one holds the answer on screen while the next arrives in the other */
    int spare;
    struct buffer encoded;
    struct query sent;
    const struct view *sent_view; /* that it was made for */
    uint64_t query_hash, answer_hash;
    bool pending;   /* an answer is awaited */
    bool routine;   /* it only refreshes what is on screen */
    bool outdated;  /* the state now makes another query than the one last sent */
    bool shown;     /* the answer to the latest input is there, even if it led to another query */
    int follow_ups; /* queries in a row that were caused by an answer */
    int64_t sent_ms, due_ms;
    bool answered; /* ever */
    bool offline;
    struct failure failure; /* why it is offline */
};

/* Whether an answer that the present state asks for is on its way, and can be expected soon. */
bool fetcher_is_catching_up(const struct fetcher *fetcher);

/* For how long the source has kept us waiting, once that is worth telling; else 0. */
int64_t fetcher_overdue_ms(const struct fetcher *fetcher);

/* Call it after another query has taken the place of ours on the source. */
void fetcher_forget_pending(struct fetcher *fetcher);

void fetcher_release(struct fetcher *fetcher);

#endif
