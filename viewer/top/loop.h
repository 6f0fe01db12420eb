/* Sleeps until a key, an answer or a deadline comes, and draws only what has changed. */
#ifndef VIEWER_TOP_LOOP_H
#define VIEWER_TOP_LOOP_H

#include "viewer/top/state/app.h"

/* Returns when the user quits. */
void loop_run(struct app *app);

#endif
