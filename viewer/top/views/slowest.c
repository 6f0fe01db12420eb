/* Slowest: single calls, each with its verdict, the zones inside it and its timeline. */
#include "viewer/top/parts/caption.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/zone_label.h"
#include "viewer/top/views/timeline_window.h"
#include "viewer/top/views/view.h"

enum { NAME, LENGTH, USUAL, STARTED, THREAD, CAUSE, NOTE };
enum { INNER_NAME, INNER_SELF, INNER_USUAL, INNER_HIER, INNER_CALLS, INNER_FURTHER };
enum { LEAST_TIMELINE_LINES = 6 };

static const enum measure FURTHER[] = {MEASURE_CPU, MEASURE_BLOCKED, MEASURE_PREEMPTED,
                                       MEASURE_FAULTS};

static int list_height(const struct app *app)
{
    return MAX(app->layout.body.height / 3 - 1, 1);
}

static struct rows call_rows(const struct app *app)
{
    return ROWS_OF(app->answer.slow_calls, struct slow_call_row, key, app->answer.slow_call_window,
                   list_height(app));
}

static void ask(const struct app *app, struct query *query)
{
    const struct slowest_state *state = &app->views.slowest;
    query->parts |= PART_SLOW_CALLS | PART_CALL_TIMELINES | PART_SORTED_LANES | PART_OPEN_ZONES;
    query->calls = state->of_zone ? CALLS_OF_ZONE : CALLS_OVER_USUAL;
    query->recent_calls = state->only_recent;
    query->filter = app->filter;
    query->call = state->cursor.key ? state->cursor.key : UINT64_MAX;
    query->offset = state->cursor.offset;
    query->limit = (uint32_t)list_height(app) + 1;
    query->reveal = true;
}

/* A list of all zones takes the graph along to the zone of its call. */
static void follow_cursor(struct app *app)
{
    const struct slowest_state *state = &app->views.slowest;
    const struct slow_call_row *call = cursor_item(&state->cursor, call_rows(app));
    if (call != NULL && !state->of_zone && call->zone.key != app->zone) {
        app_select_zone(app, call->zone.key);
    }
}

static void adopt(struct app *app)
{
    cursor_settle(&app->views.slowest.cursor, call_rows(app));
    follow_cursor(app);
    const struct timeline_row *timeline = timeline_shown(app);
    if (timeline != NULL && app->views.timeline.frame != timeline->frame.number) {
        app->views.timeline = (struct timeline_state){.frame = timeline->frame.number};
    }
}

static bool act(struct app *app, enum gesture gesture)
{
    struct slowest_state *state = &app->views.slowest;
    bool is_vertical = gesture_distance(gesture, 1) != 0;
    if (gesture == GESTURE_RECENT) {
        state->only_recent = !state->only_recent;
    } else if (gesture == GESTURE_ENTER && !state->is_inside) {
        state->is_inside = true;
    } else if (state->is_inside || (!is_vertical && gesture != GESTURE_BACK)) {
        state->is_inside &= timeline_view.act(app, gesture) || gesture != GESTURE_BACK;
    } else if (gesture == GESTURE_BACK) {
        app_show_view(app, state->origin);
    } else {
        cursor_move(&state->cursor, call_rows(app), gesture);
        follow_cursor(app);
    }
    return true;
}

static void click_call(struct app *app, uint64_t index)
{
    app->views.slowest.is_inside = cursor_click(&app->views.slowest.cursor, call_rows(app), index);
    follow_cursor(app);
}

static void put_cause(struct pen cell, const struct verdict *verdict)
{
    static const char *const words[REASON_COUNT] = {[REASON_COMPUTING] = "computing",
                                                    [REASON_MORE_CALLS] = "more calls",
                                                    [REASON_BLOCKED] = "blocked",
                                                    [REASON_PREEMPTED] = "preempted",
                                                    [REASON_FAULTS] = "faults"};
    const char *word = verdict->reason < REASON_COUNT ? words[verdict->reason] : NULL;
    putf(&cell, PLAIN, "  %s%s%s", word ? word : "", word && *verdict->zone ? " in " : "",
         short_name_within(verdict->zone, (size_t)MAX(pen_room(&cell) - 16, 0)).text);
}

static void draw_call(const struct table *table, struct pen line, const struct slow_call_row *call)
{
    struct pen cell = table_cell(table, line, NAME);
    pen_split(&cell, 1);
    put_zone(&cell, &call->zone);
    table_put(table, line, LENGTH, STRONG, readout_duration((double)call->length_ns).text);
    if (call->verdict.usual_ns > 0) {
        table_put(table, line, USUAL, PLAIN, readout_duration(call->verdict.usual_ns).text);
    }
    table_put(table, line, STARTED, PLAIN, readout_time_of_day(call->start_unix_ns).text);
    cell = table_cell(table, line, THREAD);
    putf(&cell, PLAIN, "  %s", call->lane.name);
    if (call->lane.thread != 0) {
        put_whole(&cell, QUIET, " %u", call->lane.thread);
    }
    put_cause(table_cell(table, line, CAUSE), &call->verdict);
    cell = table_cell(table, line, NOTE);
    putf(&cell, INK(COLOR_GOOD), "  %s", call->note);
}

static void draw_list(struct app *app, struct rect area)
{
    const struct slowest_state *state = &app->views.slowest;
    int name_width = 14;
    for (size_t i = 0; i < app->answer.slow_calls.count; i++) {
        name_width = MAX(name_width, zone_name_width(&app->answer.slow_calls.items[i].zone) + 4);
    }
    struct table table = {{[NAME] = {"", name_width, 0, 0, false},
                           [LENGTH] = {"CALL", 9, 0, 0, state->of_zone},
                           [USUAL] = {"USUAL", 9, 1, 0, false},
                           [STARTED] = {"STARTED", 14, 2, 0, false},
                           [THREAD] = {"", 16, 4, 8, false},
                           [CAUSE] = {"", 22, 3, 12, false},
                           [NOTE] = {"", 14, 0, 200, false}}};
    table_fit(&table, area.width);
    struct pen line = app_pen(app, rect_take_top(&area, 1), 0);
    table_put_header(&table, line);
    static const char *const titles[] = {
        [NAME] = "   ZONE", [THREAD] = "  THREAD", [CAUSE] = "  WHY", [NOTE] = "  NOTE"};
    for (int column = NAME; column <= NOTE; column++) {
        struct pen cell = table_cell(&table, line, column);
        put(&cell, STRONG, titles[column] ? titles[column] : "");
    }
    struct rows rows = call_rows(app);
    struct row_range shown = cursor_shown(&state->cursor, rows);
    for (size_t i = shown.first; i < shown.end; i++) {
        const struct slow_call_row *call = &app->answer.slow_calls.items[i];
        draw_call(&table,
                  hotspot_row(app, app_pen(app, area, (int)(i - shown.first)),
                              call->key == state->cursor.key, click_call, rows.window.offset + i),
                  call);
    }
}

static void draw_inner_zones(const struct app *app, struct rect area,
                             const struct slow_call_row *call)
{
    struct table table = {{[INNER_NAME] = {"", 24, 0, 16, false},
                           [INNER_SELF] = {"SELF ms", 9, 0, 0, true},
                           [INNER_USUAL] = {"USUAL ms", 10, 1, 0, false},
                           [INNER_HIER] = {"HIER ms", 9, 2, 0, false},
                           [INNER_CALLS] = {"CALLS", 9, 1, 0, false},
                           {"CPU ms", 9, 3, 0, false},
                           {"BLOCKED ms", 11, 3, 0, false},
                           {"PREEMPTED ms", 13, 3, 0, false},
                           {"FAULTS", 8, 4, 0, false}}};
    table_fit(&table, area.width);
    struct pen line = app_pen(app, rect_take_top(&area, 1), 0);
    table_put_header(&table, line);
    struct pen cell = table_cell(&table, line, INNER_NAME);
    put(&cell, STRONG, "   INSIDE IT");
    for (int i = 0; i < area.height && (size_t)i < call->zones.count; i++) {
        const struct inner_zone_row *row = &call->zones.items[i];
        const struct figures *figures = &row->figures;
        line = app_pen(app, area, i);
        cell = table_cell(&table, line, INNER_NAME);
        pen_split(&cell, 1);
        put_zone(&cell, &row->zone);
        table_put(&table, line, INNER_SELF, PLAIN, readout_ms(figures->self_ns).text);
        table_put(&table, line, INNER_USUAL, QUIET, readout_ms(row->usual_self_ns).text);
        table_put(&table, line, INNER_HIER, PLAIN, readout_ms(figures->hier_ns).text);
        table_put(&table, line, INNER_CALLS, PLAIN, readout_count(figures->calls).text);
        for (size_t k = 0; k < sizeof FURTHER / sizeof *FURTHER; k++) {
            double value = figures->of[QUANTITY_OF(FURTHER[k])];
            if (figures_have(figures, QUANTITY_OF(FURTHER[k]))) {
                table_put(
                    &table, line, INNER_FURTHER + (int)k, PLAIN,
                    (FURTHER[k] == MEASURE_FAULTS ? readout_count(value) : readout_ms(value)).text);
            }
        }
    }
}

static void draw_title(const struct app *app, struct pen pen, const struct slow_call_row *call)
{
    const struct slowest_state *state = &app->views.slowest;
    char title[96];
    snprintf(title, sizeof title, "%u of %u %s%s", state->cursor.index + 1,
             app->answer.slow_call_window.total, state->of_zone ? "slowest" : "furthest over usual",
             state->only_recent ? " in ten minutes" : "");
    put_title(&pen, STRONG, title);
    putf(&pen, PLAIN, " %s %s ", readout_date(call->start_unix_ns).text,
         readout_time_of_day(call->start_unix_ns).text);
    if (summary_process_count(&app->answer.summary) > 1) {
        putf(&pen, PLAIN, "in process %u ", call->pid);
    }
    putf(&pen, INK(COLOR_GOOD), "%s%s", call->note, *call->note ? " " : "");
    put_rule(&pen);
}

/* A request that hangs is not among the calls that have ended. It has to outlast those shown. */
static void draw_unended(const struct app *app, struct rect *area)
{
    const struct answer *answer = &app->answer;
    const struct open_zone_row *longest = NULL;
    for (size_t i = 0; answer->slow_call_window.offset == 0 && i < answer->open_zones.count; i++) {
        const struct open_zone_row *open = &answer->open_zones.items[i];
        uint64_t ended_ns = 0;
        for (size_t k = 0; k < answer->slow_calls.count; k++) {
            const struct slow_call_row *call = &answer->slow_calls.items[k];
            ended_ns = MAX(ended_ns, call->zone.key == open->zone.key ? call->length_ns : 0);
        }
        if (ended_ns > 0 && open->open_ns > MAX(2 * ended_ns, longest ? longest->open_ns : 0)) {
            longest = open;
        }
    }
    if (longest != NULL) {
        struct pen pen = app_pen(app, rect_take_top(area, 1), 0);
        putf(&pen, INK(COLOR_WARNING), "  A call of %s on %s has not ended after %s.",
             zone_name_in(&longest->zone, pen_room(&pen) / 2).text, longest->lane.name,
             readout_duration((double)longest->open_ns).text);
    }
}

static void draw(struct app *app, struct rect area)
{
    const struct slowest_state *state = &app->views.slowest;
    const struct slow_call_row *call = cursor_item(&state->cursor, call_rows(app));
    if (app->answer.slow_call_window.total == 0) {
        struct pen pen = app_pen(app, area, 1);
        put(&pen, STRONG,
            state->of_zone ? "  No call of this zone is kept."
                           : "  No call has been slower than its zone's usual.");
        pen = app_pen(app, area, 3);
        put(&pen, PLAIN, "  The slowest calls of manual zones are kept once they have ended.");
        if (app->answer.summary.other_sessions > 0) {
            pen = app_pen(app, area, 4);
            put(&pen, PLAIN, "  There are other processes, such as forked workers: 8 lists them.");
        }
        return;
    }
    if (!state->is_inside) {
        draw_unended(app, &area);
        int rows = MIN(list_height(app), (int)MIN(app->answer.slow_call_window.total, 256));
        draw_list(app, rect_take_top(&area, rows + 1));
    }
    if (call == NULL) {
        return;
    }
    draw_title(app, app_pen(app, rect_take_top(&area, 1), 0), call);
    caption_draw_sentence(app, rect_take_top(&area, area.width >= 150 ? 1 : 2), STRONG,
                          call->verdict.sentence);
    int zones =
        MIN((int)call->zones.count + 1, MIN(area.height / 2, area.height - LEAST_TIMELINE_LINES));
    if (zones > 1) {
        draw_inner_zones(app, rect_take_top(&area, zones), call);
        rect_take_top(&area, area.height > LEAST_TIMELINE_LINES + 2);
    }
    const struct timeline_row *timeline = timeline_shown(app);
    if (timeline != NULL && timeline->frame.number == call->key) {
        timeline_view.draw(app, area);
    }
}

const struct view slowest_view = {"Slowest", 500, ask, adopt, draw, act, NULL};
