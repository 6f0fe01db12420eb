/* Timeline: every span of a frame, or of a run of frames, with the channels as lanes. */
#include "viewer/top/state/moment.h"
#include "viewer/top/views/timeline_draw.h"
#include "viewer/top/views/timeline_window.h"
#include "viewer/top/views/view.h"

#include <math.h>

static const double shortest_window_ns = 100;

static void select_span(struct app *app, const struct span *span)
{
    struct timeline_state *state = &app->views.timeline;
    if (span != NULL) {
        state->lane = span->channel;
        state->depth = span->depth;
        if (timeline_distance_ns(span, state->instant_ns) > 0) {
            state->instant_ns = span->offset_ns + span->length_ns / 2;
        }
        /* Among the slowest calls, the selected zone is the one that is listed. */
        app->zone = app->views.slowest.shown ? app->zone : timeline_zone(app, span)->key;
    }
}

static void ask(const struct app *app, struct query *query)
{
    const struct timeline_state *state = &app->views.timeline;
    if (!app_has_frames(app)) {
        return;
    }
    query->parts |= PART_TIMELINES | PART_SORTED_LANES | PART_PERCENTILES;
    query->scope = SCOPE_FRAME;
    query->frame = app->moment.frame;
    if (!app->moment.paused) {
        /* While live it shows the latest frame that has a timeline. */
        query->frame = INT64_MAX;
        query->seek = SEEK_TIMELINE;
        query->step = -1;
    }
    query->neighbours = state->neighbours;
    double length_ns = (double)app->answer.summary.frame.length_ns * (state->neighbours + 1);
    if (app->moment.paused && state->frame == query->frame && state->length_ns > 0) {
        query->window_offset_ns = state->offset_ns;
        query->window_length_ns = state->length_ns;
        length_ns = (double)state->length_ns;
    }
    query->resolution_ns = (uint64_t)(length_ns / app->layout.columns / 2);
}

static const struct span *longest_span_of(const struct app *app,
                                          const struct timeline_row *timeline, uint64_t zone)
{
    const struct span *longest = NULL;
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const struct span *span = &timeline->spans.items[i];
        bool is_in_frame =
            span->offset_ns + span->length_ns >= timeline->frame_offset_ns &&
            (timeline->frame_ends_ns.count <= 1 ||
             span->offset_ns <= timeline->frame_offset_ns + timeline->frame.length_ns);
        if (timeline_zone(app, span)->key == zone && is_in_frame &&
            (longest == NULL || span->length_ns > longest->length_ns)) {
            longest = span;
        }
    }
    return longest;
}

static void adopt(struct app *app)
{
    struct timeline_state *state = &app->views.timeline;
    const struct timeline_row *timeline = timeline_shown(app);
    if (timeline == NULL) {
        return;
    }
    /* Neighbours that come or go move everything. */
    state->instant_ns += timeline->frame_offset_ns;
    state->instant_ns -= MIN(state->frame_offset_ns, state->instant_ns);
    state->frame_offset_ns = timeline->frame_offset_ns;
    bool is_new = state->frame != timeline->frame.number;
    if (is_new || !app->moment.paused) {
        state->frame = timeline->frame.number;
        state->length_ns = 0;
    }
    if (!app->moment.paused && app->answer.summary.culprit != 0 && (is_new || app->follow_zone) &&
        app->prompt.question == NULL) {
        app->zone = app->answer.summary.culprit;
    }
    if (is_new || app->follow_zone) {
        select_span(app, longest_span_of(app, timeline, app->zone));
    }
}

static void set_window(struct app *app, const struct timeline_row *timeline, double offset_ns,
                       double length_ns)
{
    struct timeline_state *state = &app->views.timeline;
    double whole_ns = (double)timeline_whole_length_ns(timeline);
    length_ns = fmin(fmax(length_ns, shortest_window_ns), whole_ns);
    state->offset_ns = (uint64_t)fmax(fmin(offset_ns, whole_ns - length_ns), 0);
    state->length_ns = length_ns < whole_ns ? (uint64_t)length_ns : 0;
}

static void pan(struct app *app, const struct timeline_row *timeline, int direction)
{
    struct timeline_state *state = &app->views.timeline;
    struct time_window window = timeline_window(app, timeline);
    set_window(app, timeline, window.offset_ns + direction * window.length_ns / 4,
               window.length_ns);
    if (state->length_ns > 0) {
        state->instant_ns =
            MIN(MAX(state->instant_ns, state->offset_ns), state->offset_ns + state->length_ns - 1);
    }
}

/* The spans of a lane come by their start, so the next on the same line is the next in the list. */
static void move_sideways(struct app *app, const struct timeline_row *timeline,
                          const struct span *from, int direction)
{
    size_t at = (size_t)(from - timeline->spans.items);
    while ((at += (size_t)direction) < timeline->spans.count) {
        const struct span *span = &timeline->spans.items[at];
        if (span->channel == from->channel && span->depth == from->depth) {
            select_span(app, span);
            return;
        }
    }
    pan(app, timeline, direction);
}

static void take_in_neighbours(struct app *app, const struct timeline_row *timeline)
{
    struct timeline_state *state = &app->views.timeline;
    uint64_t before = timeline->frame.number - timeline->first_frame;
    uint64_t after = timeline->frame_ends_ns.count - 1 - before;
    if (MAX(before, after) < state->neighbours) {
        app_say(app, "The frames beyond these have no timeline: c captures a run of them");
    } else {
        state->neighbours = MIN(MAX(2 * state->neighbours, 1), MAX_NEIGHBOURS);
    }
}

static void zoom(struct app *app, const struct timeline_row *timeline, double factor)
{
    if (factor > 1 && app->views.timeline.length_ns == 0 && !(timeline->flags & TIMELINE_OF_CALL)) {
        take_in_neighbours(app, timeline);
        return;
    }
    double length_ns = timeline_window(app, timeline).length_ns * factor;
    set_window(app, timeline, (double)app->views.timeline.instant_ns - length_ns / 2, length_ns);
}

static void stay_on(struct app *app, const struct timeline_row *timeline)
{
    if (!(timeline->flags & TIMELINE_OF_CALL)) {
        moment_stay_on_frame(app);
    }
}

static bool act(struct app *app, enum gesture gesture)
{
    struct timeline_state *state = &app->views.timeline;
    const struct timeline_row *timeline = timeline_shown(app);
    if (gesture == GESTURE_BACK || timeline == NULL) {
        bool zoomed = state->length_ns != 0 || state->neighbours != 0;
        state->length_ns = state->neighbours = 0;
        return zoomed;
    }
    stay_on(app, timeline);
    const struct span *span = timeline_selected(app, timeline);
    int64_t lines = gesture_distance(gesture, app->layout.body.height);
    for (int64_t left = MIN(MAX(lines, -lines), 256); left > 0; left--) {
        select_span(app, timeline_nearest_span(app, timeline, lines > 0 ? 1 : -1));
    }
    if (gesture == GESTURE_ZOOM_IN || gesture == GESTURE_ZOOM_OUT) {
        zoom(app, timeline, gesture == GESTURE_ZOOM_IN ? 0.5 : 2);
    } else if (gesture == GESTURE_PAN_LEFT || gesture == GESTURE_PAN_RIGHT) {
        pan(app, timeline, gesture == GESTURE_PAN_LEFT ? -1 : 1);
    } else if (span != NULL && (gesture == GESTURE_LEFT || gesture == GESTURE_RIGHT)) {
        move_sideways(app, timeline, span, gesture == GESTURE_LEFT ? -1 : 1);
    } else if (span != NULL && gesture == GESTURE_ENTER) {
        double margin_ns = (double)span->length_ns / 10;
        set_window(app, timeline, (double)span->offset_ns - margin_ns, 12 * margin_ns);
    }
    app->zone_chosen = true;
    return true;
}

static void click_span(struct app *app, uint64_t index)
{
    const struct timeline_row *timeline = timeline_shown(app);
    const struct span *span = &timeline->spans.items[index];
    if (span == timeline_selected(app, timeline)) {
        act(app, GESTURE_ENTER);
    }
    stay_on(app, timeline);
    select_span(app, span);
    app->zone_chosen = true;
}

static void draw(struct app *app, struct rect area)
{
    timeline_draw(app, area, click_span);
}

const struct view timeline_view = {"Timeline", 500, ask, adopt, draw, act, NULL};
