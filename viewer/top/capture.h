/* Asks the chosen programs for the timelines of their next frames, and says how that went. */
#ifndef VIEWER_TOP_CAPTURE_H
#define VIEWER_TOP_CAPTURE_H

#include "viewer/top/state/app.h"

void capture_ask(struct app *app, int frames);

/* Call it in each turn of the loop. */
void capture_step(struct app *app);

#endif
