/* Counters: a graph for each on the frame axis, and under them the program's messages. */
#include "server/export/number.h"
#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/parts/quantity.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/view.h"

#include <inttypes.h>
#include <math.h>

enum { FIGURES_LINES = 2, MAX_GRAPH_LINES = 4 };

struct areas {
    struct rect counters, messages; /* the messages' starts with their heading */
    int lines_each;
};

static struct areas divide(const struct app *app)
{
    struct rect rest = app->layout.body;
    int count = (int)MIN(app->answer.counters.count, MAX_COUNTERS);
    int messages = (int)MIN(MAX(app->answer.message_window.total, 1), 1000) + 1;
    int room = rest.height - MIN(messages, rest.height * 2 / 5);
    int lines_each = MIN(MAX(room / MAX(count, 1), FIGURES_LINES), MAX_GRAPH_LINES);
    int lines = count > 0 ? MIN(count, MAX(room / lines_each, 1)) * lines_each : 2;
    struct rect counters = rect_take_top(&rest, lines);
    return (struct areas){counters, rest, lines_each};
}

/* Neither list has keys, so their cursors go by position alone. */
static struct rows counter_rows(const struct app *app)
{
    struct areas areas = divide(app);
    return (struct rows){.window = whole_list(app->answer.counters.count),
                         .height = areas.counters.height / areas.lines_each};
}

static struct rows message_rows(const struct app *app)
{
    return (struct rows){.window = app->answer.message_window,
                         .height = divide(app).messages.height - 1};
}

static void ask(const struct app *app, struct query *query)
{
    query->parts |= PART_COUNTERS | PART_MESSAGES;
    if (!app->views.counters.searching) {
        query->offset = app->views.counters.message.offset;
        query->limit = (uint32_t)MAX(app->layout.body.height, 1);
    }
}

static void go_to_message(struct app *app)
{
    size_t place = app->views.counters.message.index - app->answer.message_window.offset;
    if (app->views.counters.in_messages && place < app->answer.messages.count) {
        const struct message_row *message = &app->answer.messages.items[place];
        moment_show_frame(app, message->frame);
        app->moment.session = message->session;
    }
}

/* The cursor runs through the counters and on into the messages. */
static void go_to(struct app *app, int64_t index)
{
    struct counters_state *state = &app->views.counters;
    int64_t counters = (int64_t)app->answer.counters.count;
    state->in_messages = app->answer.message_window.total > 0 && (index >= counters || !counters);
    cursor_go_to(&state->counter, counter_rows(app), index);
    cursor_go_to(&state->message, message_rows(app), index - counters);
}

static int64_t position(const struct app *app)
{
    const struct counters_state *state = &app->views.counters;
    return state->in_messages ? (int64_t)app->answer.counters.count + state->message.index
                              : state->counter.index;
}

static bool act(struct app *app, enum gesture gesture)
{
    struct rows rows = app->views.counters.in_messages ? message_rows(app) : counter_rows(app);
    int64_t distance = gesture_distance(gesture, rows.height);
    if (distance != 0) {
        go_to(app, position(app) + distance);
    } else if (gesture == GESTURE_ENTER) {
        go_to_message(app);
    }
    return gesture != GESTURE_BACK;
}

static uint32_t go_to_match(struct app *app, const char *text, uint32_t match)
{
    const struct answer *answer = &app->answer;
    size_t counters = answer->counters.count;
    uint32_t count = 0;
    for (size_t i = 0; i < counters + answer->messages.count; i++) {
        const char *name = i < counters ? answer->counters.items[i].name
                                        : answer->messages.items[i - counters].text;
        if (strcasestr(name, text) != NULL && count++ == match) {
            go_to(app, (int64_t)i + (i < counters ? 0 : answer->message_window.offset));
        }
    }
    return count;
}

static uint32_t find(struct app *app, const char *text, uint32_t match)
{
    app->views.counters.searching = app->answer.messages.count < app->answer.message_window.total;
    return app->views.counters.searching ? app->search.match_count : go_to_match(app, text, match);
}

static void adopt(struct app *app)
{
    struct counters_state *state = &app->views.counters;
    cursor_go_to(&state->counter, counter_rows(app), state->counter.index);
    cursor_go_to(&state->message, message_rows(app), state->message.index);
    state->in_messages = app->answer.message_window.total > 0 &&
                         (state->in_messages || app->answer.counters.count == 0);
    if (state->searching && app->asked.limit == 0) {
        state->searching = false;
        app->search.match_count = go_to_match(app, app->search.text, app->search.match);
    }
}

static void click_row(struct app *app, uint64_t index)
{
    go_to(app, (int64_t)index);
    go_to_message(app);
}

static bool has_value(const struct app *app, const struct counter_row *counter, size_t column)
{
    return column < MIN(counter->history.count, app->answer.columns.count) &&
           !(app->answer.columns.items[column].frame.marks & MARK_EMPTY);
}

/* From the least value in sight to the greatest, so that small changes of a large one show. */
static void draw_graph_line(const struct app *app, struct pen pen,
                            const struct counter_row *counter, int line, int lines)
{
    static const uint32_t colors[] = {0x5fafaf, 0xaf87d7, 0x87af5f, 0xd7875f, 0x5f87d7, 0xd787af};
    uint32_t color = COLOR_RGB | colors[(counter - app->answer.counters.items) % 6];
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t x = 0; x < counter->history.count; x++) {
        if (has_value(app, counter, x)) {
            low = fmin(low, counter->history.items[x]);
            high = fmax(high, counter->history.items[x]);
        }
    }
    for (size_t x = 0; x < counter->history.count; x++) {
        double share =
            0.01 + share_of(counter->history.items[x] - low, high - low) * (1 - 0.3 / lines);
        graph_put_cell(app, &pen, x, INK(color),
                       has_value(app, counter, x) ? bar_glyph(share, line, lines) : " ");
    }
}

/* With all its digits where they fit, and for bytes after the rounded value. */
static void put_value(struct pen *pen, double value, uint32_t unit)
{
    struct number exact = number_exact(value);
    bool has_unit = *counter_unit_name(unit) != '\0';
    if (has_unit || !put_whole(pen, PLAIN, " %s", exact.text)) {
        putf(pen, PLAIN, " %s", counter_text(value, unit).text);
    }
    if (unit == COUNTER_IN_BYTES && fabs(value) >= 1000) {
        put_whole(pen, QUIET, " (%s)", exact.text);
    }
}

static void draw_counter(struct app *app, struct rect area, size_t index)
{
    const struct counter_row *counter = &app->answer.counters.items[index];
    const struct column *hovered = graph_hovered_column(app);
    size_t column = hovered != NULL ? (size_t)(hovered - app->answer.columns.items) : SIZE_MAX;
    double value = has_value(app, counter, column) ? counter->history.items[column] : counter->last;
    for (int line = 0; line < area.height; line++) {
        struct pen pen = app_pen(app, area, line);
        struct pen label = graph_gutter(app, &pen, line == area.height - 1 ? "┤" : "│");
        draw_graph_line(app, pen, counter, line, area.height);
        if (line == 0) {
            label = hotspot_row(app, label, position(app) == (int64_t)index, click_row, index);
            pen_split(&label, 1);
            put(&label, STRONG, counter->name);
        } else if (line == 1) {
            put_value(&label, value, counter->unit);
        }
        if (line == MIN(area.height - 1, 2)) {
            put_whole(&label, QUIET, " %s to %s", counter_text(counter->min, counter->unit).text,
                      counter_text(counter->max, counter->unit).text);
        }
    }
}

static void draw_messages(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    struct pen pen = app_pen(app, rect_take_top(&area, 1), 0);
    put_title(&pen, STRONG, "Messages");
    putf(&pen, QUIET, "%u, newest first ", answer->message_window.total);
    put_rule(&pen);
    struct rows rows = message_rows(app);
    rows.count = answer->messages.count;
    struct row_range shown = cursor_shown(&app->views.counters.message, rows);
    for (size_t i = shown.first; i < shown.end; i++) {
        int line = (int)(i - shown.first);
        const struct message_row *message = &answer->messages.items[i];
        uint64_t index = answer->counters.count + answer->message_window.offset + i;
        pen = hotspot_row(app, app_pen(app, area, line), position(app) == (int64_t)index, click_row,
                          index);
        pen_split(&pen, 1);
        put(&pen, INK(COLOR_GOOD), "◆ ");
        bool in_scope = moment_holds_frame(app, message->frame);
        putf(&pen, in_scope ? STRONG : QUIET, "%s  frame %-7" PRIu64 " ",
             readout_time_of_day(message->unix_ns).text, message->frame);
        struct pen channel = pen_split(&pen, 10);
        put(&channel, QUIET, message->channel);
        putf(&pen, in_scope ? STRONG : PLAIN, " %s", message->text);
    }
    pen = app_pen(app, area, 0);
    if (answer->message_window.total == 0) {
        put(&pen, QUIET, "  None. iprof_message(\"level loaded\") puts one here and on the graph.");
    }
}

static void draw(struct app *app, struct rect area)
{
    struct areas areas = divide(app);
    size_t count = app->answer.counters.count;
    for (size_t i = app->views.counters.counter.offset; i < count && areas.counters.height > 0;
         i++) {
        draw_counter(app, rect_take_top(&areas.counters, areas.lines_each), i);
    }
    struct pen pen = app_pen(app, area, 0);
    if (count == 0) {
        put(&pen, QUIET, "  No counters. IPROF_COUNTER(\"entities\", n) draws one here.");
    }
    draw_messages(app, areas.messages);
}

const struct view counters_view = {"Counters", 500, ask, adopt, draw, act, find};
