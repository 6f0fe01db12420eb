/* Keeps the answer on screen up to date, one query at a time, and never waits for the source. */
#ifndef VIEWER_TOP_FETCH_H
#define VIEWER_TOP_FETCH_H

#include "viewer/top/state/app.h"

/* Call it after anything that may have changed the query. */
void fetch_reconsider(struct app *app);

/* Takes an answer that has come, and sends a query that is due. */
void fetch_step(struct app *app);

#endif
