/* What the keys do. All have the form that the table of actions calls. */
#ifndef VIEWER_TOP_HANDLERS_H
#define VIEWER_TOP_HANDLERS_H

#include "viewer/top/state/app.h"

typedef void handler(struct app *app, int argument);

/* The argument is an enum gesture, an enum view_id and an enum page_id. */
handler do_gesture, do_show_view, do_toggle_page;

/* The argument is a direction: 1 or -1. */
handler do_cycle_view, do_step, do_leap, do_worst, do_slowest, do_toggle_locks, do_hitch,
    do_timeline, do_zoom;

/* These take none. */
handler do_pause, do_range, do_back, do_cycle_quantity, do_toggle_period, do_cycle_smoothing,
    do_reset, do_toggle_pane, do_toggle_heap, do_toggle_changes, do_redraw, do_quit;

#endif
