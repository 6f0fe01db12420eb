/* Draws the whole screen. */
#ifndef VIEWER_TOP_DRAW_H
#define VIEWER_TOP_DRAW_H

#include "viewer/top/state/app.h"

void draw_screen(struct app *app);
void draw_progress(struct app *app, uint64_t done_bytes, uint64_t total_bytes);

#endif
