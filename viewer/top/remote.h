/* Asks things of the running programs on screen, and tells how that went. */
#ifndef VIEWER_TOP_REMOTE_H
#define VIEWER_TOP_REMOTE_H

#include "viewer/top/state/app.h"

void remote_capture(struct app *app, int frames);
/* Of the selected zone. The argument is REQUEST_OPEN or REQUEST_CLOSE. */
void remote_open(struct app *app, int kind);
void ask_for_function(struct app *app, int unused);

/* Takes the replies that have come. */
void remote_step(struct app *app);

#endif
