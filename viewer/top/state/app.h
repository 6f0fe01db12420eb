/*
 * All that the viewer knows. Input changes this state, the state makes the query (request.c), and
 * the state and the answer make the screen (draw.c).
 */
#ifndef VIEWER_TOP_STATE_APP_H
#define VIEWER_TOP_STATE_APP_H

#include "protocol/bounds.h"
#include "server/export/diff.h"
#include "server/export/emphasis.h"
#include "viewer/common/options.h"
#include "viewer/source/asking.h"
#include "viewer/source/clock.h"
#include "viewer/top/screen/chart.h"
#include "viewer/top/screen/readout.h"
#include "viewer/top/screen/terminal.h"
#include "viewer/top/state/command_output.h"
#include "viewer/top/state/easing.h"
#include "viewer/top/state/fetcher.h"
#include "viewer/top/state/palette.h"
#include "viewer/top/state/view_states.h"

#include <string.h>
#include <sys/param.h>

/* Whose figures are shown. */
struct focus {
    char process[MAX_NAME_BYTES + 1];
    char channel[MAX_NAME_BYTES + 1];
    uint64_t session;
    uint32_t thread;
};

/* Which time is on screen: the present, one frame of the history, or a range of them. */
struct moment {
    bool paused;
    bool pause_at_start; /* --frame waits for the first figures */
    uint64_t session;    /* a frame belongs to one, also where several are merged */
    uint64_t frame;
    bool ranged;
    uint64_t anchor; /* the range goes from here to `frame` */

    uint32_t seek; /* yet to be sent, with `step` */
    int64_t step;
    int64_t worst_rank; /* 1 on the worst frame, 2 on the next; 0 where we came another way */

    bool new_hitch; /* its cause is selected, but no answer has named that yet */

    uint32_t frames_per_column; /* 0 to choose it from the frame rate */
    uint64_t axis_end;
};

enum period { PERIOD_AUTOMATIC, PERIOD_FRAME, PERIOD_RUN };

struct layout {
    struct rect header, tabs, graph, zone_graph, axis, caption, verdict, body, stall, output,
        status, keys;
    int gutter;  /* the labels to the left of whatever is drawn on the frame axis */
    int columns; /* of that axis */
};

struct app;

typedef void click_handler(struct app *app, uint64_t value);

/* What is under the mouse is found while drawing. */
struct mouse {
    bool present;
    int x, y;
    click_handler *on_click;
    uint64_t value;
};

enum { MAX_PROMPT_BYTES = 1024 };

struct prompt {
    const struct question *question; /* NULL while closed */
    char text[MAX_PROMPT_BYTES];
    size_t caret;
    bool offered; /* the text is a default, which typing replaces */
};

enum page_id { PAGE_NONE, PAGE_HELP, PAGE_NOTICES, PAGE_OUTPUT };

/* A text that covers the view. Drawing brings the offset within its length. */
struct page_state {
    enum page_id id;
    int64_t offset; /* in lines from its start, or with `from_end` from the last screenful */
    bool from_end;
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

/* The latest request to the programs. */
struct remote {
    struct asking asking;
    struct failure success;
    const char *if_refused;
    /* A function that was switched on is looked for, until it has a row. */
    char sought[MAX_PROMPT_BYTES];
    int64_t seeks_until_ms, sought_at_ms;
};

/* The run that --diff names. */
struct diff_base {
    struct source *sources[MAX_RUNS]; /* one for each --diff */
    size_t count;
    struct arena arena;
    struct diff_run *runs;         /* of each source, or NULL */
    struct diff_run *finished_run; /* ours, once it has ended; else NULL */
    uint64_t subject;              /* a hash of what those two were asked for */
};

struct app {
    const struct options *options;
    struct terminal terminal;
    struct source *source;
    struct diff_base base;
    struct command_output output;
    struct fetcher fetcher;
    struct remote remote;
    const char *functions_to_ask; /* from --functions, until there is a program to ask */
    struct answer answer;         /* the one on screen */
    struct query asked;           /* its query, but for the texts and lists */
    const struct view *answered_view;
    struct arena scratch; /* emptied in each turn of the loop */

    struct focus focus;
    struct moment moment;
    enum period period;
    struct time_bound from, to; /* where either is given, they stand in for the whole run */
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
    struct page_state page;
    struct prompt prompt;
    char save_name[MAX_PROMPT_BYTES]; /* of a file that is yet to be saved; else empty */
    struct message message;
    struct mouse mouse;
    struct layout layout;
    struct palette palette;
    struct eased_scale frame_scale, zone_scale;
    uint64_t zone_scale_subject;
    bool stale_screen;
};

void app_start(struct app *app);
void app_release(struct app *app);

/* A line above the key bar. An error stays until the next key. */
__attribute__((format(printf, 2, 3))) void app_say(struct app *app, const char *format, ...);
void app_complain(struct app *app, const char *text);

void app_show_view(struct app *app, enum view_id view);
/* From the top of the list: the selected zone's calls, or those of all zones. */
void app_show_slowest(struct app *app, bool of_zone);
void app_select_zone(struct app *app, uint64_t zone);
void app_set_focus(struct app *app, const struct selection *selection);
struct selection app_selection(const struct app *app);

/* Whether a channel or a thread is picked. */
bool app_shows_one_channel(const struct app *app);

/* Matches as a query's filter does. */
bool app_filter_passes(const struct app *app, const struct zone_info *zone);

bool app_has_figures(const struct app *app);
bool app_has_frames(const struct app *app);
bool app_lacks_frames(const struct app *app); /* the program marks none, as a server */
bool app_program_runs(const struct app *app);

/* The user's, or else one that suits the program. 0 for a program without frames. */
double app_budget_ns(const struct app *app);

/* The chosen process whose frames the graph shows, or NULL. */
const struct session_row *app_leading_process(const struct app *app);

struct pen app_pen(const struct app *app, struct rect area, int line);

/* Narrows a query of the whole run to --from and --to, once an answer has settled their days. */
void app_ask_for_stretch(const struct app *app, struct query *query);
void app_settle_days(struct app *app);

/* Of the whole run, or of the stretch. */
bool app_shows_totals(const struct app *app);

#endif
