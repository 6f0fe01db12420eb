#include "viewer/top/views/timeline_window.h"

const struct timeline_row *timeline_shown(const struct app *app)
{
    return app->answer.timelines.count > 0 ? app->answer.timelines.items : NULL;
}

uint64_t timeline_whole_length_ns(const struct timeline_row *timeline)
{
    return MAX(timeline->length_ns, timeline->frame.length_ns);
}

struct time_window timeline_window(const struct app *app, const struct timeline_row *timeline)
{
    const struct timeline_state *state = &app->views.timeline;
    if (state->length_ns == 0 || state->frame != timeline->frame.number) {
        return (struct time_window){0, (double)MAX(timeline_whole_length_ns(timeline), 1)};
    }
    return (struct time_window){(double)state->offset_ns, (double)state->length_ns};
}

const struct zone_info *timeline_zone(const struct app *app, const struct span *span)
{
    return &app->answer.frame_zones.items[span->zone];
}

uint64_t timeline_distance_ns(const struct span *span, uint64_t instant_ns)
{
    uint64_t end_ns = span->offset_ns + MAX(span->length_ns, 1) - 1;
    return instant_ns < span->offset_ns ? span->offset_ns - instant_ns
           : instant_ns > end_ns        ? instant_ns - end_ns
                                        : 0;
}

/* Orders the lines of the screen. */
static int64_t line_rank(uint64_t lane, uint64_t depth)
{
    return (int64_t)(MIN(lane, INT32_MAX) << 31 | MIN(depth, INT32_MAX));
}

const struct span *timeline_nearest_span(const struct app *app, const struct timeline_row *timeline,
                                         int direction)
{
    const struct timeline_state *state = &app->views.timeline;
    const struct span *best = NULL;
    int64_t best_lines = 0;
    for (size_t i = 0; i < timeline->spans.count; i++) {
        const struct span *span = &timeline->spans.items[i];
        int64_t lines =
            line_rank(span->channel, span->depth) - line_rank(state->lane, state->depth);
        lines = direction != 0 ? lines * direction : MAX(lines, -lines);
        if ((direction == 0 || lines > 0) &&
            (best == NULL || lines < best_lines ||
             (lines == best_lines && timeline_distance_ns(span, state->instant_ns) <
                                         timeline_distance_ns(best, state->instant_ns)))) {
            best = span;
            best_lines = lines;
        }
    }
    return best;
}

const struct span *timeline_selected(const struct app *app, const struct timeline_row *timeline)
{
    return timeline_nearest_span(app, timeline, 0);
}
