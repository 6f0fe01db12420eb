#include "viewer/top/parts/panes.h"

#include "viewer/top/parts/zone_label.h"

enum { MAX_OUTPUT_PANE_LINES = 6 };

/* One past the last open zone of the channel that starts at `first`. */
static size_t end_of_stack(const struct answer *answer, size_t first)
{
    size_t end = first + 1;
    while (end < answer->open_zones.count &&
           answer->open_zones.items[end].depth > answer->open_zones.items[end - 1].depth) {
        end++;
    }
    return end;
}

int stall_pane_height(const struct app *app)
{
    int stacks = 0;
    for (size_t i = 0; i < app->answer.open_zones.count; i = end_of_stack(&app->answer, i)) {
        stacks++;
    }
    return app->answer.summary.stalled_ns > 0 ? 1 + MAX(stacks, 1) : 0;
}

/* The innermost zone is where the channel is stuck, so the outer ones give way. */
static void draw_stack(struct pen pen, const struct open_zone_row *zones, size_t count)
{
    const struct open_zone_row *innermost = &zones[count - 1];
    char age[64];
    snprintf(age, sizeof age, "  for %s ", readout_duration((double)innermost->open_ns).text);
    putf(&pen, STRONG, " %.*s", CUT_TO(24, innermost->lane.name));
    if (innermost->lane.thread != 0) {
        putf(&pen, QUIET, " %u", innermost->lane.thread);
    }
    put(&pen, PLAIN, ": ");
    int room = pen_room(&pen) - text_width(age) - text_width(innermost->zone.name) - 4;
    size_t first = count - 1;
    while (first > 0 && (room -= text_width(zones[first - 1].zone.name) + 3) >= 0) {
        first--;
    }
    put(&pen, QUIET, first > 0 ? "… > " : "");
    for (size_t i = first; i + 1 < count; i++) {
        putf(&pen, PLAIN, "%s > ", zones[i].zone.name);
    }
    put(&pen, BOLD_INK(zone_color(&innermost->zone)), innermost->zone.name);
    put(&pen, PLAIN, age);
}

void stall_pane_draw(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    struct pen pen = app_pen(app, area, 0);
    char title[128];
    snprintf(title, sizeof title, "No frame for %s. Open zones:",
             readout_duration((double)answer->summary.stalled_ns).text);
    put_title(&pen, BOLD_INK(COLOR_BAD), title);
    int hidden = stall_pane_height(app) - area.height;
    if (hidden > 0) {
        putf(&pen, QUIET, "(%d more; pick a channel in 8) ", hidden);
    }
    put_rule(&pen);
    int line = 1;
    for (size_t i = 0; i < answer->open_zones.count; i = end_of_stack(answer, i)) {
        draw_stack(app_pen(app, area, line++), &answer->open_zones.items[i],
                   end_of_stack(answer, i) - i);
    }
    pen = app_pen(app, area, 1);
    put(&pen, QUIET, line == 1 ? " none" : "");
}

int output_pane_height(const struct app *app)
{
    size_t lines = MIN(command_output_count(&app->output), MAX_OUTPUT_PANE_LINES);
    return lines > 0 ? (int)lines + 1 : 0;
}

void output_pane_draw(struct app *app, struct rect area)
{
    struct pen pen = app_pen(app, rect_take_top(&area, 1), 0);
    put_title(&pen, STRONG, "Output");
    put_right(&pen, QUIET, " o shows all ");
    put_rule(&pen);
    size_t count = command_output_count(&app->output);
    size_t shown = MIN((size_t)area.height, count);
    for (size_t i = 0; i < shown; i++) {
        pen = app_pen(app, area, (int)i);
        putf(&pen, PLAIN, " %s", command_output_line(&app->output, count - shown + i));
    }
}
