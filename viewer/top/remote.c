#include "viewer/top/remote.h"

#include "viewer/top/handlers.h"
#include "viewer/top/parts/prompt.h"
#include "viewer/top/views/view.h"

enum { SEEKS_MS = 5000, SEEK_INTERVAL_MS = 200 };

static void complain(struct app *app, const char *outcome, const char *cause)
{
    struct failure line;
    failure_set(&line, "%s: %s", outcome, cause);
    app_complain(app, line.text);
}

/* Returns whether it has gone out. The caller then words `success`. */
static bool ask(struct app *app, struct request request, const char *if_refused)
{
    struct remote *remote = &app->remote;
    struct failure failure;
    if (remote->asking.awaited > 0) {
        return false;
    }
    *remote = (struct remote){.if_refused = if_refused};
    if (!asking_begin(&remote->asking, app->source, &app->answer.summary, request, &failure)) {
        complain(app, if_refused, failure.text);
        return false;
    }
    return true;
}

void remote_capture(struct app *app, int frames)
{
    if (ask(app, (struct request){.kind = REQUEST_CAPTURE, .count = (uint64_t)frames},
            "Nothing is captured")) {
        app_say(app, "Asking for the timelines of the next %d frames…", frames);
        failure_set(&app->remote.success,
                    "Capturing the timelines of %d frames: 6 shows them, t and T step through",
                    frames);
    }
}

static const struct zone_info *selected_zone(struct app *app)
{
    const struct answer *answer = &app->answer;
    for (size_t i = 0; app->view == VIEW_TREE && i < answer->tree.count; i++) {
        if (answer->tree.items[i].path == app->views.tree.cursor.key) {
            return &answer->tree_zones.items[answer->tree.items[i].zone];
        }
    }
    const struct zone_info *neighbour =
        app->view == VIEW_CALL_GRAPH ? call_graph_zone_at_cursor(app) : NULL;
    if (neighbour) {
        return neighbour;
    }
    for (size_t i = 0; i < answer->tree_zones.count; i++) {
        if (answer->tree_zones.items[i].key == app->zone) {
            return &answer->tree_zones.items[i];
        }
    }
    for (size_t i = 0; i < answer->frame_zones.count; i++) {
        if (answer->frame_zones.items[i].key == app->zone) {
            return &answer->frame_zones.items[i];
        }
    }
    for (size_t i = 0; i < answer->zones.count; i++) {
        if (answer->zones.items[i].zone.key == app->zone) {
            return &answer->zones.items[i].zone;
        }
    }
    return answer->selected.zone.key ? &answer->selected.zone : NULL;
}

/* With no zone to select, it is what lies outside all of them. */
void remote_open(struct app *app, int kind)
{
    const struct zone_info *zone = selected_zone(app);
    bool is_outside = !zone || zone->kind == ZONE_OUTSIDE;
    const char *name = is_outside ? "(outside)" : zone_plain_name(zone);
    bool opens = kind == REQUEST_OPEN;
    if (!ask(app, (struct request){.kind = (uint32_t)kind, .text = name},
             opens ? "Nothing is opened" : "Nothing is closed")) {
        return;
    }
    failure_set(&app->remote.success,
                opens ? "Opened %.200s: what it calls comes on as it runs. X closes it"
                      : "Closed %.200s",
                name);
    if (opens && app->view == VIEW_TREE) {
        do_gesture(app, GESTURE_UNFOLD);
    } else if (opens && !is_outside && app->view != VIEW_FLAME && app->view != VIEW_TIMELINE) {
        if (app->view == VIEW_CALL_GRAPH && zone->key != app->zone) {
            do_gesture(app, GESTURE_ENTER);
        }
        app->zone_chosen = true;
        app_show_view(app, VIEW_CALL_GRAPH);
    }
}

static void switch_functions(struct app *app, const char *text)
{
    struct remote *remote = &app->remote;
    if (!text[strspn(text, " ")] ||
        !ask(app, (struct request){.kind = REQUEST_FUNCTIONS, .text = text},
             "Nothing is switched")) {
        return;
    }
    failure_set(&remote->success, "Switched to '%.200s': a function has a row once it is called",
                text);
    text += strspn(text, " *");
    snprintf(remote->sought, sizeof remote->sought, "%.*s", (int)strcspn(text, " ,*?[("), text);
    if (strcasecmp(remote->sought, "auto") == 0 || strcasecmp(remote->sought, "none") == 0) {
        *remote->sought = '\0';
    }
}

void ask_for_function(struct app *app, int unused)
{
    (void)unused;
    static const struct question question = {
        .label = "Switch on:",
        .hint = "A function's name, globs such as physics::*, auto or none  Esc cancel",
        .accept = switch_functions,
    };
    prompt_open(app, &question, "");
}

static void tell_outcome(struct app *app)
{
    struct remote *remote = &app->remote;
    const struct asking *asking = &remote->asking;
    if (*asking->objection.text == '\0') {
        app_say(app, "%s", remote->success.text);
    } else {
        complain(app, asking->done > 0 ? "Done in only some of the processes" : remote->if_refused,
                 asking->objection.text);
    }
    if (asking->done > 0 && *remote->sought) {
        remote->seeks_until_ms = clock_now_ms() + SEEKS_MS;
        app->search = (struct search){0};
        snprintf(app->search.text, sizeof app->search.text, "%s", remote->sought);
        app->filter[0] = '\0';
    }
    app->stale_screen = true;
}

/* Selects a function that was switched on, as soon as it has a row. */
static void seek(struct app *app)
{
    struct remote *remote = &app->remote;
    int64_t now_ms = clock_now_ms();
    if (now_ms > remote->seeks_until_ms || app->search.match_count > 0 ||
        strcmp(app->search.text, remote->sought) != 0) {
        remote->seeks_until_ms = 0;
    } else if (now_ms - remote->sought_at_ms > SEEK_INTERVAL_MS) {
        remote->sought_at_ms = now_ms;
        app->search.wanted = true;
    }
}

void remote_step(struct app *app)
{
    if (app->functions_to_ask && app_has_figures(app)) {
        switch_functions(app, app->functions_to_ask);
        app->functions_to_ask = NULL;
    }
    if (asking_step(&app->remote.asking, app->source)) {
        tell_outcome(app);
    }
    seek(app);
}
