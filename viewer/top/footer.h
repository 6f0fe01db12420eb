/* The two bottom lines: a prompt, message or warning, and the keys. */
#ifndef VIEWER_TOP_FOOTER_H
#define VIEWER_TOP_FOOTER_H

#include "viewer/top/state/app.h"

void status_draw(struct app *app, struct pen pen);
void key_bar_draw(struct app *app, struct pen pen);

#endif
