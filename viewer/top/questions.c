#include "viewer/top/questions.h"

#include "viewer/common/amount.h"
#include "viewer/top/parts/prompt.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/views.h"

static void find(struct app *app)
{
    struct search *search = &app->search;
    if (*search->text == '\0') {
        return;
    }
    if (view_of(app)->find != NULL) {
        search->match_count = view_of(app)->find(app, search->text, search->match);
    } else {
        app->filter[0] = '\0';
        search->wanted = true;
    }
}

static void change_search(struct app *app, const char *text)
{
    app->search = (struct search){.match_count = app->search.match_count};
    snprintf(app->search.text, sizeof app->search.text, "%s", text);
    find(app);
}

static void step_search(struct app *app, int direction)
{
    struct search *search = &app->search;
    uint32_t count = MAX(search->match_count, 1);
    search->match = (search->match + (direction > 0 ? 1 : count - 1)) % count;
    find(app);
}

/* As in vi, an empty search goes on to the next match of the last one. */
static void accept_search(struct app *app, const char *text)
{
    if (*text == '\0') {
        step_search(app, 1);
    }
}

static void draw_matches(struct app *app, struct pen *pen)
{
    const struct search *search = &app->search;
    if (*app->prompt.text == '\0' || search->wanted) {
        return;
    }
    char text[64];
    snprintf(text, sizeof text, "%u of %u ", search->match + 1, search->match_count);
    bool found = search->match_count > 0;
    put_right(pen, found ? QUIET : INK(COLOR_BAD), found ? text : "no match ");
}

void ask_for_search(struct app *app, int unused)
{
    (void)unused;
    static const struct question question = {
        .label = "Find:",
        .hint = "↓ next match  ↑ previous match  Enter done",
        .change = change_search,
        .step = step_search,
        .accept = accept_search,
        .draw_aside = draw_matches,
    };
    prompt_open(app, &question, "");
}

static void change_filter(struct app *app, const char *text)
{
    snprintf(app->filter, sizeof app->filter, "%s", text);
}

static void cancel_filter(struct app *app, const char *text)
{
    (void)text;
    change_filter(app, "");
}

void ask_for_filter(struct app *app, int unused)
{
    (void)unused;
    static const struct question question = {
        .label = "Filter:",
        .hint = "Enter keep the filter  Esc show all",
        .change = change_filter,
        .cancel = cancel_filter,
    };
    prompt_open(app, &question, app->filter);
}

static void accept_frame(struct app *app, const char *text)
{
    uint64_t frame;
    if (amount_parse_whole(text, &frame)) {
        moment_show_frame(app, frame);
    } else if (*text != '\0') {
        app_complain(app, "A frame's number is whole, and the first is 0");
    }
}

void ask_for_frame(struct app *app, int unused)
{
    (void)unused;
    static const struct question question = {
        .label = "Go to frame:",
        .hint = "Enter go  Esc cancel",
        .accept = accept_frame,
    };
    prompt_open(app, &question, "");
}

static void accept_budget(struct app *app, const char *text)
{
    double budget_ns = 0;
    if (*text == '\0' || amount_parse_frame_budget(text, &budget_ns, NULL)) {
        app->frame_budget_ns = budget_ns;
    } else {
        app_complain(app, "A frame budget is a time or a rate, such as 8.3 ms or 120 fps");
    }
}

void ask_for_budget(struct app *app, int unused)
{
    (void)unused;
    static const struct question question = {
        .label = "Frame budget:",
        .hint = "Such as 8.3 ms or 120 fps, or nothing to follow the median frame  Esc cancel",
        .accept = accept_budget,
    };
    prompt_open(app, &question, "");
}
