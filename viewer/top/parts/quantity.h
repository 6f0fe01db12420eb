/* Quantities on the screen: their figures, and the columns that the table of measures adds. */
#ifndef VIEWER_TOP_PARTS_QUANTITY_H
#define VIEWER_TOP_PARTS_QUANTITY_H

#include "server/export/quantity.h"
#include "viewer/top/screen/table.h"
#include "viewer/top/state/app.h"

struct readout quantity_text(uint32_t quantity, double value); /* with its unit */
struct readout quantity_cell(uint32_t quantity, double value); /* for a column */

/* A counter's value to three digits, with its unit. */
struct readout counter_text(double value, uint32_t unit);

/* A difference from the median, in colour where it is a large part of the frame. */
void put_excess(const struct app *app, const struct table *table, struct pen line, int column,
                uint32_t quantity, const struct figures *over_median);

/* The width of that column: 0 unless one frame is shown. */
int excess_width(const struct app *app);

/* A run of QUANTITY_COUNT columns in a table, for --columns or else the further measures. */
struct quantity_columns {
    int first;
    struct quantity_list shown;
    struct quantity_label titles[QUANTITY_COUNT];
};

struct quantity_label quantity_heading(uint32_t quantity); /* "CPU ms" */

/*
 * Fills the run from column `first`; `table` then points into `columns`. Those of --columns replace
 * the table's `own_figures`, a bit for each column. The others are as `optional` as that.
 */
void quantity_columns_add(struct quantity_columns *columns, const struct app *app,
                          struct table *table, int first, uint32_t own_figures, int optional);
void quantity_columns_put(const struct quantity_columns *columns, const struct table *table,
                          struct pen line, struct style style, const struct figures *figures,
                          bool with_self);

#endif
