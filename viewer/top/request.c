#include "viewer/top/request.h"

#include "viewer/top/parts/layout.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/views.h"

static bool is_search(const struct query *query)
{
    return query->parts == PART_ZONES && query->seek == SEEK_EXACT;
}

static struct query common_query(const struct app *app)
{
    bool whole_run = app->period == PERIOD_RUN || (app->period == PERIOD_AUTOMATIC &&
                                                   app_has_figures(app) && !app_program_runs(app));
    struct query query = {
        .selection = app_selection(app),
        .scope = whole_run ? SCOPE_RUN : SCOPE_SMOOTHED,
        .smoothing = app->smoothing,
        .reset = app->reset_wanted,
        .quantity = app->quantity,
        .min_self_ns = app->options->query.min_self_ns,
        .min_hier_ns = app->options->query.min_hier_ns,
    };
    app_ask_for_stretch(app, &query);
    moment_ask(app, &query);
    return query;
}

struct query request_make(struct app *app)
{
    layout_update(app);
    struct query query = common_query(app);
    if (query.seek != SEEK_EXACT) {
        return query;
    }
    if (app->search.wanted) {
        query.parts = PART_ZONES;
        query.filter = app->search.text;
        query.waits_last = true;
        query.offset = app->search.match;
        query.limit = 1;
        return query;
    }
    query.parts = PART_GRAPH | PART_TRAFFIC | PART_DETAIL;
    if (app->answer.summary.stalled_ns > 0) {
        query.parts |= PART_OPEN_ZONES;
    }
    if (app->moment.paused) {
        query.parts |= PART_PERCENTILES;
    }
    query.axis = moment_axis(app);
    query.zone = app->zone;
    query.zone_name = app->zone_name;
    view_of(app)->ask(app, &query);
    return query;
}

void request_sent(struct app *app)
{
    app->reset_wanted = false;
    app->moment.seek = SEEK_EXACT;
    app->moment.step = 0;
}

static void take_match(struct app *app, const struct answer *answer)
{
    app->search.wanted = false;
    app->search.match_count = answer->zone_window.total;
    if (answer->zones.count > 0) {
        app_select_zone(app, answer->zones.items[0].zone.key);
    }
}

bool request_answered(struct app *app, const struct query *sent, const struct answer *answer)
{
    if (sent->parts == 0) {
        moment_take_seek(app, sent, answer);
        return false;
    }
    if (is_search(sent)) {
        if (!app->fetcher.outdated) {
            take_match(app, answer);
        }
        return false;
    }
    if (answer->status != ANSWER_OK && app->moment.paused) {
        app_complain(app, answer->error);
        moment_go_live(app);
        return false;
    }
    return true;
}

static bool filter_hides_new_hitch(struct app *app)
{
    bool is_new = app->moment.new_hitch;
    app->moment.new_hitch = false;
    return is_new && app->answer.selected.zone.key != 0 &&
           !app_filter_passes(app, &app->answer.selected.zone);
}

void request_adopt(struct app *app)
{
    if (filter_hides_new_hitch(app)) {
        app->filter[0] = '\0';
        app_say(app, "The filter is off, as it would hide the cause of this hitch");
        return;
    }
    if (app_has_figures(app)) {
        app_settle_days(app);
    }
    if (app_has_figures(app) && app->zone_name != NULL) {
        app_select_zone(app, app->answer.selected.zone.key);
    }
    if (app_has_figures(app) || app->view == VIEW_PROCESSES) {
        view_of(app)->adopt(app);
        app->follow_zone = false;
        moment_adopt(app);
    }
}
