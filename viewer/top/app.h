/*
 * All that the viewer knows. Input changes this state, the state makes the query (request.c), and
 * the state and the answer make the screen (draw.c).
 */
#ifndef VIEWER_TOP_APP_H
#define VIEWER_TOP_APP_H

#include "protocol/bounds.h"
#include "server/export/diff.h"
#include "viewer/common/options.h"
#include "viewer/top/command_output.h"
#include "viewer/top/easing.h"
#include "viewer/top/fetch.h"
#include "viewer/top/moment.h"
#include "viewer/top/prompt.h"
#include "viewer/top/screen/chart.h"
#include "viewer/top/screen/readout.h"
#include "viewer/top/screen/terminal.h"
#include "viewer/top/views/view.h"

#include <string.h>
#include <sys/param.h>

/* Whose figures are shown. */
struct focus {
    char process[MAX_NAME_BYTES + 1];
    char channel[MAX_NAME_BYTES + 1];
    uint64_t session;
    uint32_t thread;
};

enum period { PERIOD_AUTOMATIC, PERIOD_FRAME, PERIOD_RUN };

struct layout {
    struct rect header, tabs, graph, zone_graph, axis, caption, body, stall, output, status, keys;
    int gutter;  /* the labels to the left of whatever is drawn on the frame axis */
    int columns; /* of that axis */
};

typedef void click_handler(struct app *app, uint64_t value);

/* What is under the mouse is found while drawing. */
struct mouse {
    bool present;
    int x, y;
    click_handler *on_click;
    uint64_t value;
};

struct search {
    char text[MAX_PROMPT_BYTES];
    uint32_t match, match_count;
    bool wanted; /* the source is yet to say which zone that match is */
};

struct message {
    char text[1024];
    bool is_error;
    int64_t until_ms;
};

/* The run that --diff names. */
struct baseline {
    struct source *source;
    struct arena arena;
    struct answer answer;
    struct answer finished_run; /* ours without its start-up, once it has ended; else empty */
    uint64_t subject;           /* a hash of what those two were asked for */
};

struct app {
    const struct options *options;
    struct terminal terminal;
    struct source *source;
    struct baseline baseline;
    struct command_output output;
    struct fetcher fetcher;
    struct answer answer; /* the one on screen */
    struct query asked;   /* its query, but for the texts and lists */
    const struct view *answered_view;
    struct arena scratch; /* emptied before each drawing */

    struct focus focus;
    struct moment moment;
    enum period period;
    uint32_t smoothing, quantity;
    bool reset_wanted;
    char filter[MAX_PROMPT_BYTES];
    struct search search;
    double frame_budget_ns; /* 0 to take one from the median frame */

    uint64_t zone;         /* the selected one, in every view */
    bool zone_chosen;      /* until then the selection stays on the first that works */
    bool follow_zone;      /* the view is yet to move its cursor to it */
    const char *zone_name; /* from --callgraph, until its key is known */

    enum view_id view;
    struct view_states views;
    const struct page *page; /* the text that covers the view, or NULL */
    int page_offset;
    struct prompt prompt;
    struct message message;
    struct mouse mouse;
    struct layout layout;
    struct eased_scale frame_scale, zone_scale;
    uint64_t zone_scale_subject;
    bool stale_screen;
};

int64_t now_ms(void);

void app_start(struct app *app);
void app_release(struct app *app);

/* A line above the key bar. An error stays until the next key. */
__attribute__((format(printf, 2, 3))) void app_say(struct app *app, const char *format, ...);
void app_complain(struct app *app, const char *text);

void app_show_view(struct app *app, enum view_id view);
void app_select_zone(struct app *app, uint64_t zone);
void app_set_focus(struct app *app, const struct selection *selection);
struct selection app_selection(const struct app *app);

bool app_has_figures(const struct app *app);
bool app_has_frames(const struct app *app);
bool app_program_runs(const struct app *app);

/* The chosen process whose frames the graph shows, or NULL. */
const struct session_row *app_newest_process(const struct app *app);

struct pen app_pen(const struct app *app, struct rect area, int line);

/* Makes the pen's room clickable, and says whether the mouse is over it. */
bool app_hotspot(struct app *app, const struct pen *pen, click_handler *on_click, uint64_t value);

/* A row of a list: painted if it is selected or under the mouse, and clickable. */
struct pen app_row(struct app *app, struct pen pen, bool selected, click_handler *on_click,
                   uint64_t value);

#endif
