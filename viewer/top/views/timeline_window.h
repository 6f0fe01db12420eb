/* What the Timeline shows: which timeline, which part of it, and the selected span. */
#ifndef VIEWER_TOP_VIEWS_TIMELINE_WINDOW_H
#define VIEWER_TOP_VIEWS_TIMELINE_WINDOW_H

#include "viewer/top/state/app.h"

struct time_window {
    double offset_ns, length_ns;
};

/* That of the frame on screen, or NULL. */
const struct timeline_row *timeline_shown(const struct app *app);

struct time_window timeline_window(const struct app *app, const struct timeline_row *timeline);

/* NULL where the window holds no span. */
const struct span *timeline_selected(const struct app *app, const struct timeline_row *timeline);

const struct zone_info *timeline_zone(const struct app *app, const struct span *span);

uint64_t timeline_whole_length_ns(const struct timeline_row *timeline);
uint64_t timeline_distance_ns(const struct span *span, uint64_t instant_ns);

/* The span nearest to the selected instant, on the nearest line that lies in `direction`. */
const struct span *timeline_nearest_span(const struct app *app, const struct timeline_row *timeline,
                                         int direction);

#endif
