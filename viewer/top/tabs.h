/* The line that names the views. */
#ifndef VIEWER_TOP_TABS_H
#define VIEWER_TOP_TABS_H

#include "viewer/top/state/app.h"

void tabs_draw(struct app *app, struct pen pen);

#endif
