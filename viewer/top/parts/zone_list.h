/* The window of zone rows that Zones and Heat both show, and the cursor in it. */
#ifndef VIEWER_TOP_PARTS_ZONE_LIST_H
#define VIEWER_TOP_PARTS_ZONE_LIST_H

#include "viewer/top/state/app.h"

/* `height` is the number of rows on screen. */
void zone_list_ask(const struct app *app, struct query *query, int height);
void zone_list_adopt(struct app *app, int height);
bool zone_list_act(struct app *app, enum gesture gesture, int height);

/* Starts the line of a row: its selection, and what a click does. */
struct pen zone_list_row(struct app *app, struct pen pen, const struct zone_row *row);

/* The heading of the names, with the filter and which part of the list this is. */
void zone_list_put_heading(const struct app *app, struct pen pen);

/* Says why a list of zones or paths has no rows. */
void zone_list_explain_empty(const struct app *app, struct pen pen);

void zone_list_open_call_graph(struct app *app);

#endif
