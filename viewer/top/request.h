/* Turns the state into a query for just what is drawn, and takes the answer back into the state. */
#ifndef VIEWER_TOP_REQUEST_H
#define VIEWER_TOP_REQUEST_H

#include "viewer/top/state/app.h"

/* It points into `app`. */
struct query request_make(struct app *app);

/* Forgets what must be asked only once: a reset, a step. */
void request_sent(struct app *app);

/* For every answer. Returns false for one that is only a step towards what is to be shown. */
bool request_answered(struct app *app, const struct query *sent, const struct answer *answer);

/* For the answer on screen, where no input has come since its query was made. */
void request_adopt(struct app *app);

#endif
