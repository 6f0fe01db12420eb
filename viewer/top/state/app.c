#include "viewer/top/state/app.h"

#include "viewer/common/times.h"
#include "viewer/top/screen/format.h"

enum { MESSAGE_MS = 6000 };

void app_start(struct app *app)
{
    const struct query *query = &app->options->query;
    app_set_focus(app, &query->selection);
    app->quantity = query->quantity;
    app->period = query->scope == SCOPE_SMOOTHED ? PERIOD_FRAME : PERIOD_AUTOMATIC;
    app->period = query->scope == SCOPE_STRETCH ? PERIOD_RUN : app->period;
    app->from = query->from;
    app->to = query->to;
    app->smoothing = query->scope == SCOPE_SMOOTHED ? query->smoothing : 1;
    app->moment.pause_at_start = query->scope == SCOPE_FRAME;
    app->frame_budget_ns = app->options->frame_budget_ns;
    app->functions_to_ask = app->options->functions;
    if (query->zone_name != NULL && *query->zone_name != '\0') {
        app->zone_name = query->zone_name;
        if (query->calls) {
            app_show_slowest(app, true);
        } else {
            app->view = VIEW_CALL_GRAPH;
        }
    }
    app->output.fd = source_output_fd(app->source);
    app->stale_screen = true;
}

void app_release(struct app *app)
{
    fetcher_release(&app->fetcher);
    command_output_release(&app->output);
    arena_release(&app->scratch);
    arena_release(&app->base.arena);
    buffer_release(&app->views.tree.open_paths);
}

void app_say(struct app *app, const char *format, ...)
{
    FORMAT_ARGUMENTS(app->message.text, format);
    app->message.is_error = false;
    app->message.until_ms = clock_now_ms() + MESSAGE_MS;
    app->stale_screen = true;
}

void app_complain(struct app *app, const char *text)
{
    app_say(app, "%s", text);
    app->message.is_error = true;
    app->message.until_ms = INT64_MAX;
}

void app_show_view(struct app *app, enum view_id view)
{
    if (view != app->view) {
        app->follow_zone = true;
        app->views.call_graph = (struct call_graph_state){.origin = app->view};
    }
    app->view = view;
    app->views.slowest.shown = false;
    app->views.locks.shown = false;
    app->views.zones.shows_heap = false;
    app->page.id = PAGE_NONE;
}

void app_show_slowest(struct app *app, bool of_zone)
{
    struct slowest_state *state = &app->views.slowest;
    enum view_id origin = state->shown ? state->origin : app->view;
    app_show_view(app, VIEW_TIMELINE);
    app->moment.paused = app->moment.ranged = false;
    *state = (struct slowest_state){
        .shown = true, .of_zone = of_zone, .only_recent = state->only_recent, .origin = origin};
}

bool app_lacks_frames(const struct app *app)
{
    return app_has_figures(app) && app->answer.summary.automatic_frames;
}

void app_select_zone(struct app *app, uint64_t zone)
{
    app->zone = zone;
    app->zone_chosen = true;
    app->follow_zone = true;
    app->zone_name = NULL;
}

void app_set_focus(struct app *app, const struct selection *selection)
{
    struct focus focus = {.session = selection->session, .thread = selection->thread};
    snprintf(focus.process, sizeof focus.process, "%s",
             selection->process != NULL ? selection->process : "");
    snprintf(focus.channel, sizeof focus.channel, "%s",
             selection->channel != NULL ? selection->channel : "");
    app->focus = focus;
    app->zone_chosen = false;
    app->moment = (struct moment){0};
    app->views.flame.root = 0;
}

struct selection app_selection(const struct app *app)
{
    const struct focus *focus = &app->focus;
    return (struct selection){focus->process, focus->session, focus->channel, focus->thread};
}

void app_ask_for_stretch(const struct app *app, struct query *query)
{
    query->from = app->from;
    query->to = app->to;
    if (times_need_day(query)) {
        query->from = query->to = (struct time_bound){0};
    } else if (query->scope == SCOPE_RUN && (query->from.anchor || query->to.anchor)) {
        query->scope = SCOPE_STRETCH;
    }
}

void app_settle_days(struct app *app)
{
    struct query query = {.from = app->from, .to = app->to};
    times_settle_days(&query, &app->answer.summary);
    app->from = query.from;
    app->to = query.to;
}

bool app_shows_totals(const struct app *app)
{
    return app->asked.scope == SCOPE_RUN || app->asked.scope == SCOPE_STRETCH;
}

bool app_shows_one_channel(const struct app *app)
{
    return *app->focus.channel != '\0' || app->focus.thread != 0;
}

bool app_filter_passes(const struct app *app, const struct zone_info *zone)
{
    return strcasestr(zone->name, app->filter) != NULL;
}

bool app_has_figures(const struct app *app)
{
    return app->answer.status == ANSWER_OK && app->answer.summary.processes.count > 0;
}

/* Not by the summary's count of frames, which a reset restarts. */
bool app_has_frames(const struct app *app)
{
    return app_has_figures(app) && app->answer.summary.frame.start_unix_ns > 0;
}

bool app_program_runs(const struct app *app)
{
    const struct summary *summary = &app->answer.summary;
    for (size_t i = 0; i < summary->processes.count; i++) {
        if (summary->processes.items[i].state == SESSION_LIVE) {
            return true;
        }
    }
    return false;
}

double app_budget_ns(const struct app *app)
{
    return app->frame_budget_ns > 0 ? app->frame_budget_ns
                                    : emphasis_budget_ns(&app->answer.summary);
}

const struct session_row *app_leading_process(const struct app *app)
{
    const struct summary *summary = &app->answer.summary;
    size_t count = summary->processes.count;
    return count > 0 ? &summary->processes.items[MIN(summary->leading, count - 1)] : NULL;
}

struct pen app_pen(const struct app *app, struct rect area, int line)
{
    return pen_at(&app->terminal.theme, area, line);
}
