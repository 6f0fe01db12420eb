/* What every view does. */
#ifndef VIEWER_TOP_VIEWS_VIEW_H
#define VIEWER_TOP_VIEWS_VIEW_H

#include "viewer/top/state/app.h"

/* It sees only answers to its own queries, and can rely on no more than answer_check does. */
struct view {
    const char *name;
    int refresh_ms; /* while the program runs */

    /* Adds to the query what it will draw in the layout's body, and no more. */
    void (*ask)(const struct app *app, struct query *query);

    /* Finds its cursor in a new answer. */
    void (*adopt)(struct app *app);

    void (*draw)(struct app *app, struct rect area);

    /* Returns whether the gesture meant anything here. */
    bool (*act)(struct app *app, enum gesture gesture);

    /* Goes to that match, and counts the matches. NULL where a search is for zones. */
    uint32_t (*find)(struct app *app, const char *text, uint32_t match);
};

extern const struct view zones_view, changes_view, call_graph_view, tree_view, flame_view,
    heat_view, timeline_view, slowest_view, counters_view, processes_view, threads_view, locks_view,
    heap_view;

/* Or NULL. */
const struct zone_info *call_graph_zone_at_cursor(struct app *app);

#endif
