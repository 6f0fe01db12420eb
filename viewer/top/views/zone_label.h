/* How a zone and its figures look, which is the same in every view. */
#ifndef VIEWER_TOP_VIEWS_ZONE_LABEL_H
#define VIEWER_TOP_VIEWS_ZONE_LABEL_H

#include "viewer/top/app.h"

uint32_t zone_colour(const struct zone_info *zone);

/* Quiet for a zone that waits, and for our own rows. */
struct style zone_text_style(const struct zone_info *zone);

/* A dot in its colour, and its name. */
void put_zone(struct pen *pen, const struct zone_info *zone);

/* Its file and line between spaces, without the folders where those do not fit. */
void put_zone_source(struct pen *pen, struct style style, const struct zone_info *zone);

/* For a zone in a flame graph or on a timeline. */
struct style zone_box_style(const struct app *app, const struct zone_info *zone, bool selected);

/* Fills the pen's room with a box that holds `label`. */
void put_box(struct pen pen, struct style style, bool selected, const char *label);

/* An entry of an answer's list of zones, or a stand-in where `index` is past it. */
const struct zone_info *zone_at(const struct zone_info *zones, size_t count, uint64_t index);

/* These take an enum query_quantity. */
const char *quantity_name(uint32_t quantity);
struct readout quantity_text(uint32_t quantity, double value); /* with its unit */
struct readout quantity_cell(uint32_t quantity, double value); /* for a column */

struct table;

/* A difference from the median, in colour where it is a large part of the frame. */
void put_excess(const struct app *app, const struct table *table, struct pen line, int column,
                uint32_t quantity, const struct figures *over_median);

/* The width of that column: 0 unless one frame is shown. */
int excess_width(const struct app *app);

#endif
