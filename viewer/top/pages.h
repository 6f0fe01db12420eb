/* Texts that cover the view and scroll: the help, the warnings, a command's output. */
#ifndef VIEWER_TOP_PAGES_H
#define VIEWER_TOP_PAGES_H

#include "viewer/top/state/app.h"

void page_draw(struct app *app, struct rect area);

#endif
