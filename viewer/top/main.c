/* iprof-top: the live viewer. */
#include "viewer/common/command_line.h"
#include "viewer/top/draw.h"
#include "viewer/top/loop.h"

enum { PROGRESS_REDRAW_MS = 100, SHORT_LOAD_MS = 500 };

struct loading {
    struct app *app;
    int64_t started_ms, redraw_ms;
};

static bool show_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    struct loading *loading = context;
    struct terminal *terminal = &loading->app->terminal;
    if (clock_now_ms() >= loading->redraw_ms) {
        loading->redraw_ms = clock_now_ms() + PROGRESS_REDRAW_MS;
        terminal_wait(terminal, false, NULL, 0, 0);
        /* Keys that are typed ahead of a short load are left for after it. */
        if (clock_now_ms() > loading->started_ms + SHORT_LOAD_MS) {
            terminal->closing |= terminal_read(terminal).key == 'q';
        }
        draw_progress(loading->app, done_bytes, total_bytes);
    }
    return !terminal->closing;
}

static bool open_sources(struct app *app, struct failure *failure)
{
    struct loading loading = {.app = app, .started_ms = clock_now_ms()};
    for (; app->base.count < app->options->diff_count; app->base.count++) {
        struct source_options base = {.files = &app->options->diff_paths[app->base.count],
                                      .file_count = 1,
                                      .on_progress = show_progress,
                                      .progress_context = &loading};
        app->base.sources[app->base.count] = source_open(&base, failure);
        if (app->base.sources[app->base.count] == NULL) {
            return false;
        }
    }
    struct source_options options = app->options->source;
    options.capture_output = true;
    options.on_progress = show_progress;
    options.progress_context = &loading;
    app->source = source_open(&options, failure);
    return app->source != NULL;
}

static bool run(struct app *app, struct failure *failure)
{
    if (!terminal_open(&app->terminal, !app->options->no_mouse, failure)) {
        return false;
    }
    bool succeeded = open_sources(app, failure);
    if (succeeded) {
        app_start(app);
        loop_run(app);
    }
    succeeded |= app->terminal.closing;
    terminal_close(&app->terminal);
    while (app->base.count > 0) {
        source_close(app->base.sources[--app->base.count], NULL);
    }
    if (app->source != NULL) {
        succeeded = source_close(app->source, failure);
    }
    if (succeeded && app->output.ended && app->answer.status == ANSWER_NO_SESSION) {
        succeeded = FAIL(failure, "nothing connected: is %s linked with libiprof?",
                         app->options->source.command[0]);
    }
    app_release(app);
    return succeeded;
}

int main(int argc, char **argv)
{
    struct options options;
    enum exit_status status;
    if (!command_line_parse(VIEWER_TOP, argc, argv, &options, &status)) {
        return (int)status;
    }
    struct app app = {.options = &options};
    struct failure failure;
    if (!run(&app, &failure)) {
        viewer_complain(VIEWER_TOP, "%s", failure.text);
        return STATUS_FAILED;
    }
    return STATUS_OK;
}
