/* Parts of the screen that answer the mouse. */
#ifndef VIEWER_TOP_PARTS_HOTSPOT_H
#define VIEWER_TOP_PARTS_HOTSPOT_H

#include "viewer/top/state/app.h"

/* Makes the pen's room clickable, and says whether the mouse is over it. */
bool hotspot_add(struct app *app, const struct pen *pen, click_handler *on_click, uint64_t value);

/* A row of a list: painted if it is selected or under the mouse, and clickable. */
struct pen hotspot_row(struct app *app, struct pen pen, bool selected, click_handler *on_click,
                       uint64_t value);

#endif
