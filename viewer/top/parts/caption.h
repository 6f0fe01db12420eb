/* The line under the graph, which says what time the figures cover. */
#ifndef VIEWER_TOP_PARTS_CAPTION_H
#define VIEWER_TOP_PARTS_CAPTION_H

#include "viewer/top/state/app.h"

void caption_draw(struct app *app, struct pen pen);

/* The verdict on a frame has lines of its own, below the caption. */
void caption_draw_verdict(const struct app *app, struct rect area);

/* Wrapped at spaces. */
void caption_draw_sentence(const struct app *app, struct rect area, struct style style,
                           const char *sentence);

#endif
