/* How a zone looks, which is the same in every view. */
#ifndef VIEWER_TOP_PARTS_ZONE_LABEL_H
#define VIEWER_TOP_PARTS_ZONE_LABEL_H

#include "protocol/short_name.h"
#include "viewer/top/screen/table.h"
#include "viewer/top/state/app.h"

uint32_t zone_color(const struct zone_info *zone);

/* Quiet for a zone that waits, and for our own rows. */
struct style zone_text_style(const struct zone_info *zone);

/* The longest form of its name that fits, or else the shortest. */
struct short_name zone_name_in(const struct zone_info *zone, int width);

/* What its name asks of a table. A very long one gives way to the figures. */
int zone_name_width(const struct zone_info *zone);

/* A dot in its colour, and its name. */
void put_zone(struct pen *pen, const struct zone_info *zone);

/* Its file and line between spaces, without the folders where those do not fit. */
void put_zone_source(struct pen *pen, struct style style, const struct zone_info *zone);

/* For a zone in a flame graph or on a timeline. One that fails the filter is grey. */
struct style zone_box_style(const struct app *app, const struct zone_info *zone, bool selected);

/* Fills the pen's room with a box that holds `label`. */
void put_box(struct pen pen, struct style style, bool selected, const char *label);

/*
 * A share of the time in `column`, with a bar in the next. Waiting and time outside any zone add up
 * over the threads to no share of anything, so past 100% they are given as a number of threads.
 */
void put_share(const struct table *table, struct pen line, int column, const struct zone_info *zone,
               struct style style, double share);

/* For a row of the answer's tree. */
const struct zone_info *zone_of_path(const struct app *app, const struct tree_row *row);

/* In milliseconds, with a > before one that is only a lower bound. */
void put_hier_ms(const struct table *table, struct pen line, int column,
                 const struct zone_info *zone, struct style style, double hier_ns);

#endif
