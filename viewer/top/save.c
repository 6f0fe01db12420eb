#include "viewer/top/save.h"

#include "viewer/top/draw.h"
#include "viewer/top/save_question.h"

enum { SAVE_POLL_MS = 100 };

/* Keeps the screen alive while the source works. Returns false where the user gives up. */
static bool wait_for_source(struct app *app, int timeout_ms)
{
    struct pollfd source = source_pollfd(app->source);
    if (terminal_wait(&app->terminal, true, &source, 1, timeout_ms)) {
        draw_screen(app);
    }
    uint32_t key =
        timeout_ms > 0 && source.revents == 0 ? terminal_read(&app->terminal).key : PRESS_NONE;
    app->terminal.closing |= key == 'q';
    return key != PRESS_ESCAPE && !app->terminal.closing;
}

static bool await_answer(struct app *app, struct arena *arena, struct answer *answer,
                         struct failure *failure)
{
    /* Keys are left alone while answers come promptly: they are meant for after the save. */
    int64_t prompt_until_ms = clock_now_ms() + 1000;
    for (;;) {
        enum source_step step = source_receive(app->source, arena, answer, failure);
        if (step != SOURCE_PENDING) {
            return step == SOURCE_ANSWERED;
        }
        struct pollfd source = source_pollfd(app->source);
        if (clock_now_ms() < prompt_until_ms) {
            poll(&source, 1, SAVE_POLL_MS);
        } else if (!wait_for_source(app, SAVE_POLL_MS)) {
            return FAIL(failure, "cancelled");
        }
    }
}

static bool ask_without_freezing(void *context, const struct query *query, struct arena *arena,
                                 struct answer *answer, struct failure *failure)
{
    struct app *app = context;
    if (!wait_for_source(app, 0)) {
        return FAIL(failure, "cancelled");
    }
    source_send(app->source, query);
    return await_answer(app, arena, answer, failure);
}

/* A name with no extension gets the session CSV. */
static const struct format *format_for(const char *name, struct failure *failure)
{
    const char *slash = strrchr(name, '/');
    bool has_extension = strchr(slash != NULL ? slash : name, '.') != NULL;
    return has_extension ? format_of_path(name, failure) : format_named("csv", failure);
}

static bool write_file(struct app *app, const char *name, const struct format *format,
                       struct failure *failure)
{
    struct query query = {.selection = app_selection(app), .whole_run = true};
    app_ask_for_stretch(app, &query);
    if (!(format->traits & FORMAT_CHANNELS)) {
        query.selection.channel = NULL;
        query.selection.thread = 0;
    }
    /* The one on screen, even if a newer one has come since. */
    if (*app->focus.process == '\0' && app->answer.summary.processes.count == 1) {
        query.selection.session = app_leading_process(app)->id;
    }
    app_say(app, "Saving %s…  Esc cancels", name);
    draw_screen(app);
    bool saved = export_to_path(format->export, (struct asker){ask_without_freezing, app}, &query,
                                path_of(name).text, failure);
    fetcher_forget_pending(&app->fetcher);
    return saved;
}

static void tell_saved(struct app *app, const char *name, const struct format *format)
{
    const struct focus *focus = &app->focus;
    if (!app_shows_one_channel(app)) {
        app_say(app, "Saved %s", name);
    } else if (!(format->traits & FORMAT_CHANNELS)) {
        app_say(app, "Saved %s, with all channels", name);
    } else if (focus->thread != 0) {
        app_say(app, "Saved %s, with only the thread %u", name, focus->thread);
    } else {
        app_say(app, "Saved %s, with only the channel %s", name, focus->channel);
    }
}

void save_run(struct app *app)
{
    const char *name = app->save_name;
    struct failure failure;
    const struct format *format = format_for(name, &failure);
    if (format != NULL && write_file(app, name, format, &failure)) {
        tell_saved(app, name, format);
    } else {
        failure_set(&failure, "Not saved: %s", failure.text);
        app_complain(app, failure.text);
    }
    app->save_name[0] = '\0';
}
