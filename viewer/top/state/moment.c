#include "viewer/top/state/moment.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_FRAMES_PER_COLUMN = 1 << 20 };

static const double live_span_ns = 7e9;

/* The last seconds of a program that runs, and all that is kept of one that has ended. */
static uint32_t fitting_zoom(const struct app *app)
{
    const struct summary *summary = &app->answer.summary;
    double frames = (double)(summary->last_kept_frame - summary->first_kept_frame) + 1;
    if (!app_program_runs(app) || app->asked.scope == SCOPE_STRETCH) {
        return (uint32_t)fmin(ceil(frames / MAX(app->layout.columns - 1, 1)),
                              MAX_FRAMES_PER_COLUMN);
    }
    /* A growing history changes the zoom only when it has doubled. */
    if (summary->frame_ns.p50 > 0) {
        frames = fmin(frames, live_span_ns / summary->frame_ns.p50);
    }
    uint32_t zoom = 1;
    while (zoom < MAX_FRAMES_PER_COLUMN && (double)zoom * (app->layout.columns - 1) < frames) {
        zoom *= 2;
    }
    return zoom;
}

struct axis moment_axis(const struct app *app)
{
    const struct moment *moment = &app->moment;
    struct axis axis = {.columns = (uint32_t)app->layout.columns,
                        .frames_per_column = moment->frames_per_column,
                        .end = moment->paused ? moment->axis_end : 0};
    if (axis.frames_per_column == 0) {
        axis.frames_per_column =
            moment->paused ? MAX(app->asked.axis.frames_per_column, 1) : fitting_zoom(app);
        /* The terminal may have grown since the pause. */
        if (!app_program_runs(app)) {
            axis.frames_per_column = MIN(axis.frames_per_column, MAX(fitting_zoom(app), 1));
        }
    }
    return axis;
}

/* Each place takes its item from itself or from further right, so this needs no copy. */
static void widen(void *items, size_t count, size_t item_size, size_t blank)
{
    for (size_t x = 0; x < count; x++) {
        size_t from = blank + x * (count - blank) / count;
        memmove((char *)items + x * item_size, (char *)items + from * item_size, item_size);
    }
}

void moment_widen_columns(struct app *app)
{
    struct answer *answer = &app->answer;
    size_t count = answer->columns.count;
    size_t blank = 0;
    while (blank < count && answer->columns.items[blank].frame.marks & MARK_EMPTY) {
        blank++;
    }
    if (blank == count || app_program_runs(app) ||
        app->asked.axis.frames_per_column > fitting_zoom(app)) {
        return;
    }
    widen(answer->columns.items, count, sizeof(struct column), blank);
#define WIDEN(list)                                                                                \
    ((list).count == count ? widen((list).items, count, sizeof(double), blank) : (void)0)
    for (size_t i = 0; i < answer->zones.count; i++) {
        WIDEN(answer->zones.items[i].history);
    }
    for (size_t i = 0; i < answer->counters.count; i++) {
        WIDEN(answer->counters.items[i].history);
    }
    for (size_t i = 0; i < answer->threads.count; i++) {
        WIDEN(answer->threads.items[i].working);
        WIDEN(answer->threads.items[i].blocked);
        WIDEN(answer->threads.items[i].preempted);
    }
#undef WIDEN
}

/* The graph holds still until the frame would leave it. */
static void keep_frame_in_sight(struct app *app, uint64_t last_frame)
{
    struct moment *moment = &app->moment;
    struct axis axis = moment_axis(app);
    uint64_t span = (uint64_t)axis.frames_per_column * (MAX(axis.columns, 2) - 1);
    if (moment->frame >= moment->axis_end || moment->frame + span < moment->axis_end) {
        moment->axis_end =
            MAX(MIN(MAX(moment->frame + span / 2, span - 1), last_frame), moment->frame) + 1;
    }
}

void moment_stay_on_frame(struct app *app)
{
    struct moment *moment = &app->moment;
    if (!moment->paused) {
        moment->paused = true;
        moment->session = app_leading_process(app)->id;
        moment->frame = app->answer.summary.frame.number;
        moment->axis_end = app->answer.summary.last_kept_frame + 1;
    }
}

void moment_seek(struct app *app, uint32_t seek, int64_t step)
{
    struct moment *moment = &app->moment;
    if (!app_has_frames(app)) {
        app_complain(app, app->answer.summary.stretch.has_aged ? "These frames have aged out"
                                                               : "There is no frame to show yet");
        return;
    }
    moment_stay_on_frame(app);
    moment->step = step + (seek == SEEK_STEP && moment->seek == SEEK_STEP ? moment->step : 0);
    moment->seek = seek;
    moment->worst_rank = 0;
}

void moment_pause(struct app *app)
{
    if (!app->moment.paused) {
        moment_seek(app, SEEK_STEP, 0);
    }
}

void moment_show_frame(struct app *app, uint64_t frame)
{
    moment_seek(app, SEEK_STEP, 0);
    app->moment.frame = frame;
}

void moment_show_worst(struct app *app, int direction)
{
    int64_t rank = MAX(app->moment.worst_rank + direction, 1);
    moment_seek(app, SEEK_WORST, rank - 1);
    app->moment.worst_rank = app->moment.paused ? rank : 0;
}

void moment_go_live(struct app *app)
{
    app->moment = (struct moment){.frames_per_column = app->moment.frames_per_column};
}

void moment_toggle_range(struct app *app)
{
    struct moment *moment = &app->moment;
    moment_pause(app);
    moment->ranged = moment->paused && !moment->ranged;
    moment->anchor = moment->frame;
}

void moment_zoom(struct app *app, int direction)
{
    uint32_t zoom = moment_axis(app).frames_per_column;
    zoom = direction > 0 ? MAX(zoom / 2, 1) : MIN(zoom * 2, MAX_FRAMES_PER_COLUMN);
    app->moment.frames_per_column = direction != 0 ? zoom : 0;
    if (app->moment.paused) {
        app->moment.frames_per_column = direction != 0 ? zoom : fitting_zoom(app);
        app->moment.axis_end = 0;
        keep_frame_in_sight(app, app->answer.summary.last_kept_frame);
    }
}

void moment_ask(const struct app *app, struct query *query)
{
    const struct moment *moment = &app->moment;
    if (!moment->paused) {
        return;
    }
    query->selection.session = moment->session;
    query->scope = SCOPE_FRAME;
    query->frame = moment->frame;
    query->seek = moment->seek;
    query->step = moment->step;
    if (moment->ranged && moment->seek == SEEK_EXACT) {
        query->scope = SCOPE_RANGE;
        query->frame = MIN(moment->anchor, moment->frame);
        query->last_frame = MAX(moment->anchor, moment->frame);
    }
}

static void explain_standstill(struct app *app, const struct query *sent)
{
    const char *way = sent->step < 0 ? "earlier" : "later";
    if (sent->seek == SEEK_HITCH) {
        app_say(app, "There is no %s hitch", way);
    } else if (sent->seek == SEEK_TIMELINE) {
        app_say(app, "No %s frame has a timeline", way);
    } else if (sent->seek == SEEK_STEP && sent->step != 0) {
        app_say(app, "No %s frame is kept", way);
    } else if (sent->seek == SEEK_WORST && sent->step > 0 && app->moment.worst_rank > 1) {
        app->moment.worst_rank--;
        app_say(app, "That is the last of the worst frames");
    }
}

void moment_take_seek(struct app *app, const struct query *sent, const struct answer *answer)
{
    struct moment *moment = &app->moment;
    if (answer->status != ANSWER_OK) {
        app_complain(app, answer->error);
        moment_go_live(app);
    }
    if (!moment->paused) {
        return;
    }
    if (answer->summary.frame.number == sent->frame) {
        explain_standstill(app, sent);
    } else if (sent->seek == SEEK_STEP && sent->step == 0) {
        app_say(app, "Frame %" PRIu64 " is not kept: this is the nearest that is", sent->frame);
    }
    moment->frame = answer->summary.frame.number;
    keep_frame_in_sight(app, answer->summary.last_kept_frame);
    /* A mere pause leaves the cursor where the user has put it, unless the frame is a hitch. */
    bool keeps_zone = sent->seek == SEEK_STEP && sent->step == 0 && app->zone_chosen &&
                      !(answer->summary.frame.marks & MARK_HITCH);
    if (answer->summary.culprit != 0 && !moment->ranged && !keeps_zone) {
        app_select_zone(app, answer->summary.culprit);
        moment->new_hitch = answer->summary.frame.marks & MARK_HITCH;
    }
}

void moment_adopt(struct app *app)
{
    const struct query *wanted = &app->options->query;
    if (app->moment.pause_at_start && app_has_frames(app)) {
        app->moment.pause_at_start = false;
        if (wanted->seek == SEEK_WORST) {
            moment_show_worst(app, 1);
        } else {
            moment_show_frame(app, wanted->frame);
        }
    }
}

/* With the frames taken `zoom` at a time. */
static bool holds(const struct app *app, uint64_t frame, uint64_t zoom)
{
    const struct query *asked = &app->asked;
    bool ranged = asked->scope == SCOPE_RANGE;
    uint64_t first = ranged ? asked->frame : app->answer.summary.frame.number;
    uint64_t last = ranged ? asked->last_frame : first;
    return (ranged || asked->scope == SCOPE_FRAME) && frame / zoom >= first / zoom &&
           frame / zoom <= last / zoom;
}

bool moment_holds_frame(const struct app *app, uint64_t frame)
{
    return holds(app, frame, 1);
}

bool moment_covers(const struct app *app, const struct column *column)
{
    return !(column->frame.marks & MARK_EMPTY) &&
           holds(app, column->frame.number, MAX(app->asked.axis.frames_per_column, 1));
}
