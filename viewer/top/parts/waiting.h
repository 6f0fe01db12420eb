/* While there are no figures: what the viewer waits for, and how to start it. */
#ifndef VIEWER_TOP_PARTS_WAITING_H
#define VIEWER_TOP_PARTS_WAITING_H

#include "viewer/top/state/app.h"

void waiting_draw(struct app *app, struct rect area);

#endif
