/* Bars out of block characters. Shares outside 0 to 1 are clipped. */
#ifndef VIEWER_TOP_SCREEN_CHART_H
#define VIEWER_TOP_SCREEN_CHART_H

#include "viewer/top/screen/pen.h"

#include <stddef.h>

/* `part` over `whole`, or 0 where there is no whole. */
double share_of(double part, double whole);

/* `share` of `steps`, rounded, from 0 to `steps`. */
int scaled(double share, int steps);

double largest(const double *values, size_t count);

/* What a standing bar shows on one of its `height` lines, counted from the top. */
const char *bar_glyph(double share, int line, int height);

/* A lying bar, of which the pen's room is the whole. */
void put_bar(struct pen *pen, struct style style, double share);

/* Standing bars from 0 to the largest value, at the right end of the pen's room. */
void put_sparkline(struct pen *pen, struct style style, const double *values, size_t count);

#endif
