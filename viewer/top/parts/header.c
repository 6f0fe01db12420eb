#include "viewer/top/parts/header.h"

#include "viewer/top/screen/format.h"

enum { MAX_SEGMENTS = 20, LAST_RANK = 9 };

/* Where the line is too short, the segments of the highest rank are left out. */
struct segments {
    struct segment {
        char text[160];
        struct style style;
        int rank;
    } items[MAX_SEGMENTS];
    int count;
};

__attribute__((format(printf, 4, 5))) static void add(struct segments *segments, int rank,
                                                      struct style style, const char *format, ...)
{
    struct segment *segment = &segments->items[segments->count++];
    *segment = (struct segment){.style = style, .rank = rank};
    FORMAT_ARGUMENTS(segment->text, format);
}

static int width_up_to(const struct segments *segments, int rank)
{
    int width = 0;
    for (int i = 0; i < segments->count; i++) {
        width += segments->items[i].rank <= rank ? text_width(segments->items[i].text) : 0;
    }
    return width;
}

const char *session_state_name(uint32_t state)
{
    static const char *const names[] = {"live", "ended", "lost", "cut", "piece"};
    return names[state];
}

struct style session_state_style(uint32_t state)
{
    return INK(state == SESSION_LIVE                                  ? COLOR_GOOD
               : state == SESSION_ENDED || state == SESSION_CONTINUED ? COLOR_QUIET
                                                                      : COLOR_WARNING);
}

static void add_identity(const struct app *app, struct segments *segments)
{
    const struct summary *summary = &app->answer.summary;
    const struct session_row *leading = app_leading_process(app);
    if (summary->processes.count == 1) {
        add(segments, 0, STRONG, " %.*s", CUT_TO(32, leading->name));
        add(segments, 0, PLAIN, " %u", leading->pid);
    } else {
        add(segments, 0, STRONG, " %.*s", CUT_TO(32, summary->processes.items[0].name));
        add(segments, 0, PLAIN, " (%ju processes)", (uintmax_t)summary_process_count(summary));
    }
    if (app->focus.thread != 0) {
        add(segments, 0, BOLD_INK(COLOR_ACCENT), " thread %u", app->focus.thread);
    } else if (*app->focus.channel != '\0') {
        add(segments, 0, BOLD_INK(COLOR_ACCENT), " channel %.*s", CUT_TO(24, app->focus.channel));
    }
    if (*app->filter != '\0') {
        add(segments, 0, BOLD_INK(COLOR_WARNING), " filter \"%.*s\"", CUT_TO(12, app->filter));
    }
    uint32_t state = app_program_runs(app) ? SESSION_LIVE : leading->state;
    if (app->fetcher.offline) {
        add(segments, 0, BOLD_INK(COLOR_BAD), "  offline");
    } else if (app->moment.paused) {
        add(segments, 0, BOLD_INK(COLOR_WARNING), "  paused");
    } else if (summary->stalled_ns > 0) {
        add(segments, 0, BOLD_INK(COLOR_BAD), "  stalled");
    } else {
        add(segments, 0, session_state_style(state), "  %s", session_state_name(state));
    }
    if (summary->other_sessions > 0) {
        add(segments, 0, INK(COLOR_ACCENT), "  +%u other%s", summary->other_sessions,
            summary->other_sessions > 1 ? "s" : "");
    }
}

static void add_frame_figures(const struct app *app, struct segments *segments)
{
    const struct summary *summary = &app->answer.summary;
    const struct distribution *frames = &summary->frame_ns;
    if (summary->automatic_frames || frames->count == 0) {
        add(segments, 1, PLAIN, "  %s", readout_duration(summary_elapsed_ns(summary)).text);
        add(segments, 5, QUIET, summary->automatic_frames ? "  marks no frames" : "  no frame yet");
        return;
    }
    bool moving = app_program_runs(app) && !app->moment.paused;
    double frame_ns = moving ? summary->recent_frame_ns : frames->mean;
    add(segments, 7, PLAIN, "  frame");
    add(segments, 1, STRONG, "  %s", readout_duration(frame_ns).text);
    add(segments, 5, PLAIN, "  %s fps", readout_count(share_of(1e9, frame_ns)).text);
    add(segments, 8, PLAIN, "  p50 %s", readout_short(frames->p50 / 1e6).text);
    add(segments, 6, PLAIN, "  p95 %s", readout_short(frames->p95 / 1e6).text);
    add(segments, 4, PLAIN, "  p99 %s", readout_short(frames->p99 / 1e6).text);
    add(segments, 3, PLAIN, "  max %s", readout_short(frames->max / 1e6).text);
    add(segments, 9, QUIET, "  %s frames", readout_count((double)summary->frames).text);
}

void header_draw(struct app *app, struct pen pen)
{
    const struct summary *summary = &app->answer.summary;
    if (!app_has_figures(app)) {
        put(&pen, STRONG, " iprof-top");
        return;
    }
    struct segments segments = {0};
    add_identity(app, &segments);
    add_frame_figures(app, &segments);
    add(&segments, 2, summary->cost_share > 0.05 ? INK(COLOR_WARNING) : QUIET, "  %s%% cost",
        summary->cost_share < 0.001 ? "<0.1" : readout_percent(summary->cost_share).text);
    if (*summary->clock != '\0') {
        add(&segments, strcmp(summary->clock, "exact") == 0 ? 6 : 2, QUIET, "  %.16s clock",
            summary->clock);
    }
    int rank = LAST_RANK;
    while (rank > 0 && width_up_to(&segments, rank) > pen_room(&pen)) {
        rank--;
    }
    for (int i = 0; i < segments.count; i++) {
        if (segments.items[i].rank <= rank) {
            put(&pen, segments.items[i].style, segments.items[i].text);
        }
    }
}
