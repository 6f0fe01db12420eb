/* Keeps the answer on screen up to date, one query at a time, and never waits for the source. */
#ifndef VIEWER_TOP_FETCH_H
#define VIEWER_TOP_FETCH_H

#include "protocol/answer.h"
#include "protocol/query.h"

struct app;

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

/* Call it after anything that may have changed the query. */
void fetch_reconsider(struct app *app);

/* Takes an answer that has come, and sends a query that is due. */
void fetch_step(struct app *app);

/* Whether an answer that the present state asks for is on its way, and can be expected soon. */
bool fetch_is_catching_up(const struct fetcher *fetcher);

/* For how long the source has kept us waiting, once that is worth telling; else 0. */
int64_t fetch_overdue_ms(const struct fetcher *fetcher);

/* Call it after another query has taken the place of ours on the source. */
void fetch_forget_pending(struct fetcher *fetcher);

void fetch_release(struct fetcher *fetcher);

#endif
