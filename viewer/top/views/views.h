/* The views, by their ids. */
#ifndef VIEWER_TOP_VIEWS_VIEWS_H
#define VIEWER_TOP_VIEWS_VIEWS_H

#include "viewer/top/views/view.h"

extern const struct view *const views[VIEW_COUNT];

const struct view *view_of(const struct app *app);

#endif
