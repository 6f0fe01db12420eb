/* Texts that cover the view and scroll: the help, the warnings, a command's output. */
#ifndef VIEWER_TOP_PAGES_H
#define VIEWER_TOP_PAGES_H

#include "viewer/top/app.h"

enum page_id { PAGE_HELP, PAGE_NOTICES, PAGE_OUTPUT };

void page_toggle(struct app *app, enum page_id id);
void page_take_gesture(struct app *app, enum gesture gesture);
void page_draw(struct app *app, struct rect area);

#endif
