/* The frame times, the selected zone's history under them, and the axis that they share. */
#ifndef VIEWER_TOP_PARTS_GRAPH_H
#define VIEWER_TOP_PARTS_GRAPH_H

#include "viewer/top/state/app.h"

/* Moves the scales a step towards the range of the figures. */
void graph_ease(struct app *app);
bool graph_is_easing(const struct app *app);

void graph_draw(struct app *app);

/* The column under the mouse, or NULL. */
const struct column *graph_hovered_column(const struct app *app);

/* Writes the line between a label and what is drawn on the frame axis. Returns the label's part. */
struct pen graph_gutter(const struct app *app, struct pen *line, const char *edge);

/* Writes one cell on the frame axis, marked where its column is paused on or under the mouse. */
void graph_put_cell(const struct app *app, struct pen *pen, size_t column, struct style style,
                    const char *glyph);

#endif
