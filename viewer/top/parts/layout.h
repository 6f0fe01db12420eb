/* Divides the screen. */
#ifndef VIEWER_TOP_PARTS_LAYOUT_H
#define VIEWER_TOP_PARTS_LAYOUT_H

#include "viewer/top/state/app.h"

void layout_update(struct app *app);

struct rect layout_screen(const struct app *app);
bool layout_has_graph(const struct app *app);

#endif
