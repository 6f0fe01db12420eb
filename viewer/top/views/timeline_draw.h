/* Draws the Timeline. */
#ifndef VIEWER_TOP_VIEWS_TIMELINE_DRAW_H
#define VIEWER_TOP_VIEWS_TIMELINE_DRAW_H

#include "viewer/top/state/app.h"

/* `click_span` gets the index of a span. */
void timeline_draw(struct app *app, struct rect area, click_handler *click_span);

#endif
