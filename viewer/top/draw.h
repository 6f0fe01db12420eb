/* Divides the screen and draws its parts. */
#ifndef VIEWER_TOP_DRAW_H
#define VIEWER_TOP_DRAW_H

#include "viewer/top/app.h"

void draw_lay_out(struct app *app);
void draw_screen(struct app *app);
void draw_progress(struct app *app, uint64_t done_bytes, uint64_t total_bytes);

#endif
