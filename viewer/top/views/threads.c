/* Threads: how much of each frame each thread ran, was blocked, and waited for a processor. */
#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/view.h"

enum { MAX_LINES_EACH = 4, EIGHTHS = 8 };
enum {
    CPU = QUANTITY_OF(MEASURE_CPU),
    BLOCKED = QUANTITY_OF(MEASURE_BLOCKED),
    PREEMPTED = QUANTITY_OF(MEASURE_PREEMPTED)
};

/* One line is the legend, and one describes the selected thread. */
static int list_height(const struct app *app)
{
    return MAX(app->layout.body.height - 2, 1);
}

static int lines_each(const struct app *app)
{
    size_t fitting = (size_t)list_height(app) / MAX(app->answer.threads.count, 1);
    return (int)MIN(MAX(fitting, 1), MAX_LINES_EACH);
}

/* The order holds still, so the cursor goes by position alone. */
static struct rows thread_rows(const struct app *app)
{
    return (struct rows){.window = whole_list(app->answer.threads.count),
                         .height = list_height(app) / lines_each(app)};
}

static void ask(const struct app *app, struct query *query)
{
    query->parts |= PART_THREADS;
    query->offset = app->views.threads.offset;
    query->limit = (uint32_t)list_height(app);
}

static void adopt(struct app *app)
{
    cursor_go_to(&app->views.threads, thread_rows(app), app->views.threads.index);
}

static bool act(struct app *app, enum gesture gesture)
{
    struct cursor *cursor = &app->views.threads;
    if (gesture != GESTURE_ENTER || cursor->index >= app->answer.threads.count) {
        return cursor_move(cursor, thread_rows(app), gesture);
    }
    const struct thread_row *row = &app->answer.threads.items[cursor->index];
    struct moment moment = app->moment;
    app_set_focus(app, &(struct selection){"", row->session, row->name, row->thread});
    /* The thread's zones are wanted for the time that led to it. */
    app->moment = moment.session == row->session ? moment : app->moment;
    app_show_view(app, VIEW_ZONES);
    return true;
}

static uint32_t find(struct app *app, const char *text, uint32_t match)
{
    uint32_t count = 0;
    for (size_t i = 0; i < app->answer.threads.count; i++) {
        const struct thread_row *row = &app->answer.threads.items[i];
        char name[MAX_NAME_BYTES + 16];
        snprintf(name, sizeof name, "%s %u", row->name, row->thread);
        if (strcasestr(name, text) != NULL && count++ == match) {
            cursor_go_to(&app->views.threads, thread_rows(app), (int64_t)i);
        }
    }
    return count;
}

static void click_thread(struct app *app, uint64_t index)
{
    if (cursor_click(&app->views.threads, thread_rows(app), index)) {
        act(app, GESTURE_ENTER);
    }
}

static bool is_measured(const struct thread_row *row)
{
    return figures_have(&row->figures, CPU);
}

/* Running time stands on the floor, with the preempted time on top of it. Blocked time is air. */
static void draw_cell(const struct app *app, struct pen *pen, const struct thread_row *row,
                      size_t x, int line, int lines)
{
    bool measured = is_measured(row);
    double preempted = row->preempted.items[x];
    double running = measured ? 1 - row->blocked.items[x] - preempted : row->working.items[x];
    /* A little short, so that it does not touch the thread above. */
    double full = 1 - 0.125 / lines;
    int below = (lines - 1 - line) * EIGHTHS;
    int running_here = MIN(MAX(scaled(running * full, lines * EIGHTHS) - below, 0), EIGHTHS);
    int ready_here = MIN(scaled((running + preempted) * full, lines * EIGHTHS) - below, EIGHTHS);
    if (row->working.items[x] < 0) {
        graph_put_cell(app, pen, x, PLAIN, " ");
    } else if (ready_here - running_here >= MAX(running_here / 2, 1)) {
        graph_put_cell(app, pen, x, INK(COLOR_WARNING),
                       ready_here >= 6 || pen->theme->colors == 0
                           ? "▒"
                           : bar_glyph((double)ready_here / EIGHTHS, 0, 1));
    } else if (running_here > 0) {
        graph_put_cell(app, pen, x, measured ? INK(COLOR_GOOD) : QUIET,
                       bar_glyph((double)running_here / EIGHTHS, 0, 1));
    } else {
        graph_put_cell(app, pen, x, QUIET, line == lines - 1 ? "_" : " ");
    }
}

static void put_percent(struct pen *pen, struct style style, const char *label, double ns,
                        const struct thread_row *row)
{
    put_whole(pen, style, " %s %d%%", label, scaled(share_of(ns, row->figures.self_ns), 100));
}

static struct style preempted_style(const struct thread_row *row)
{
    return row->figures.of[PREEMPTED] > 0.05 * row->figures.self_ns ? INK(COLOR_WARNING) : QUIET;
}

static void draw_label(struct app *app, struct pen label, size_t index, int line, int lines)
{
    const struct thread_row *row = &app->answer.threads.items[index];
    const double *figures = row->figures.of;
    if (line == 0) {
        label = hotspot_row(app, label, index == app->views.threads.index, click_thread, index);
        pen_split(&label, 1);
        char share[16];
        snprintf(share, sizeof share, " %d%% ",
                 scaled(share_of(is_measured(row) ? figures[CPU] : row->working_ns,
                                 row->figures.self_ns),
                        100));
        put_right(&label, is_measured(row) ? PLAIN : QUIET, share);
        put_name(&label, STRONG, row->name);
        if (row->thread != 0) {
            put_whole(&label, QUIET, " %u", row->thread);
        }
    } else if (is_measured(row) && line < 3) {
        pen_split(&label, 1);
        if (line == 1) {
            put_percent(&label, preempted_style(row), "preempted", figures[PREEMPTED], row);
        }
        if (line == 2 || lines == 2) {
            put_percent(&label, QUIET, "blocked", figures[BLOCKED], row);
        }
    }
}

static void draw_thread(struct app *app, struct rect area, size_t index)
{
    const struct thread_row *row = &app->answer.threads.items[index];
    size_t columns = MIN(MIN(row->working.count, app->answer.columns.count),
                         MIN(row->blocked.count, row->preempted.count));
    for (int line = 0; line < area.height; line++) {
        struct pen pen = app_pen(app, area, line);
        draw_label(app, graph_gutter(app, &pen, line == area.height - 1 ? "┤" : "│"), index, line,
                   area.height);
        for (size_t x = 0; x < columns; x++) {
            struct pen cell = pen_split(&pen, 1);
            const struct frame_info *frame = &app->answer.columns.items[x].frame;
            if (!(frame->marks & MARK_EMPTY)) {
                hotspot_add(app, &cell, moment_show_frame, frame->number);
            }
            draw_cell(app, &cell, row, x, line, area.height);
        }
    }
}

static void draw_legend(const struct app *app, struct pen pen)
{
    struct pen heading = pen_split(&pen, app->layout.gutter);
    put_right(&heading, STRONG, "RUNNING  ");
    put(&heading, STRONG, " THREAD");
    put(&pen, INK(COLOR_GOOD), "▇");
    put(&pen, QUIET, " running  ");
    put(&pen, INK(COLOR_WARNING), "▒");
    put(&pen, QUIET, " preempted  _ blocked");
    for (size_t i = 0; i < app->answer.threads.count; i++) {
        if (!is_measured(&app->answer.threads.items[i])) {
            put_whole(&pen, QUIET, "  ▇ in working zones, as its CPU time is not measured");
            break;
        }
    }
}

static void describe(struct pen pen, const struct thread_row *row)
{
    const double *figures = row->figures.of;
    putf(&pen, STRONG, " %.*s", CUT_TO(32, row->name));
    if (is_measured(row)) {
        putf(&pen, PLAIN, "  ran %s", readout_duration(figures[CPU]).text);
        put_whole(&pen, PLAIN, "  blocked %s", readout_duration(figures[BLOCKED]).text);
        put_whole(&pen, PLAIN, "  preempted %s", readout_duration(figures[PREEMPTED]).text);
    }
    put_whole(&pen, PLAIN, "  in working zones %s of %s", readout_duration(row->working_ns).text,
              readout_duration(row->figures.self_ns).text);
}

static void draw(struct app *app, struct rect area)
{
    const struct cursor *cursor = &app->views.threads;
    size_t count = app->answer.threads.count;
    draw_legend(app, app_pen(app, rect_take_top(&area, 1), 0));
    struct pen detail = app_pen(app, rect_take_bottom(&area, 1), 0);
    if (cursor->index < count) {
        describe(detail, &app->answer.threads.items[cursor->index]);
    }
    for (size_t i = cursor->offset; i < count && area.height >= lines_each(app); i++) {
        draw_thread(app, rect_take_top(&area, lines_each(app)), i);
    }
}

const struct view threads_view = {"Threads", 500, ask, adopt, draw, act, find};
