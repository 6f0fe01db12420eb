/* Saves reports and recordings of the chosen processes and channel, whatever the view. */
#ifndef VIEWER_TOP_SAVE_H
#define VIEWER_TOP_SAVE_H

#include "viewer/top/state/app.h"

/* Writes the file that `save_name` names. Until that is done, only Esc and q are heard. */
void save_run(struct app *app);

#endif
