/* The line under the graph, which says what time the figures cover. */
#ifndef VIEWER_TOP_CAPTION_H
#define VIEWER_TOP_CAPTION_H

#include "viewer/top/app.h"

void caption_draw(struct app *app, struct pen pen);

#endif
