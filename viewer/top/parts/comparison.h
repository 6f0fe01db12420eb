/* The zones on screen against those of the run that --diff names. */
#ifndef VIEWER_TOP_PARTS_COMPARISON_H
#define VIEWER_TOP_PARTS_COMPARISON_H

#include "viewer/top/state/app.h"

/* Asks anew where what is compared has changed. No query may be on its way. */
void comparison_prepare(struct app *app);

/* In the scratch arena. Returns false where there is nothing to compare with. */
bool comparison_make(struct app *app, struct diff *diff);

struct table;

/* Fills three columns: the base, the change and the change in percent. */
void comparison_put(const struct table *table, struct pen line, int first_column,
                    const struct diff *diff, const struct diff_row *row);

#endif
