/* All about the selected zone, under the table. */
#ifndef VIEWER_TOP_PARTS_ZONE_PANE_H
#define VIEWER_TOP_PARTS_ZONE_PANE_H

#include "viewer/top/state/app.h"

int zone_pane_height(const struct app *app);
void zone_pane_draw(struct app *app, struct rect area);

#endif
