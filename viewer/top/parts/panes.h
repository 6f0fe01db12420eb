/* Panes that appear under any view: a stalled program's open zones, and a command's output. */
#ifndef VIEWER_TOP_PARTS_PANES_H
#define VIEWER_TOP_PARTS_PANES_H

#include "viewer/top/state/app.h"

/* The lines that each could use; 0 while it has nothing to say. */
int stall_pane_height(const struct app *app);
int output_pane_height(const struct app *app);

void stall_pane_draw(struct app *app, struct rect area);
void output_pane_draw(struct app *app, struct rect area);

#endif
