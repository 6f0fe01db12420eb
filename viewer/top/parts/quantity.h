/* Figures that are a time or a count, as an enum query_quantity says. */
#ifndef VIEWER_TOP_PARTS_QUANTITY_H
#define VIEWER_TOP_PARTS_QUANTITY_H

#include "viewer/top/screen/table.h"
#include "viewer/top/state/app.h"

const char *quantity_name(uint32_t quantity);
struct readout quantity_text(uint32_t quantity, double value); /* with its unit */
struct readout quantity_cell(uint32_t quantity, double value); /* for a column */

/* A difference from the median, in colour where it is a large part of the frame. */
void put_excess(const struct app *app, const struct table *table, struct pen line, int column,
                uint32_t quantity, const struct figures *over_median);

/* The width of that column: 0 unless one frame is shown. */
int excess_width(const struct app *app);

#endif
