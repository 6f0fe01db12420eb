/* What the Timeline's navigation (timeline.c) and its drawing (timeline_draw.c) share. */
#ifndef VIEWER_TOP_VIEWS_TIMELINE_H
#define VIEWER_TOP_VIEWS_TIMELINE_H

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

void timeline_click_span(struct app *app, uint64_t index);
void timeline_draw(struct app *app, struct rect area);

#endif
