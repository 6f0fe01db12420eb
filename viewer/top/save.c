#include "viewer/top/save.h"

#include "viewer/top/draw.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { SAVE_POLL_MS = 100, MAX_OFFERED_NAME = 40 };

static void save_or_confirm(struct app *app, const char *name);

static const struct question name_question = {
    .label = "Save as:",
    .hint = "Enter save  Esc cancel  .csv .json .txt .folded .pprof .trace.json .iprof",
    .accept = save_or_confirm,
};

/* Keeps the screen alive while the source works. Returns false where the user gives up. */
static bool wait_for_source(struct app *app, int timeout_ms)
{
    struct pollfd source = source_pollfd(app->source);
    if (terminal_wait(&app->terminal, true, &source, 1, timeout_ms)) {
        draw_screen(app);
    }
    uint32_t key = timeout_ms > 0 && source.revents == 0 ? terminal_read().key : PRESS_NONE;
    app->terminal.closing |= key == 'q';
    return key != PRESS_ESCAPE && !app->terminal.closing;
}

static bool await_answer(struct app *app, struct arena *arena, struct answer *answer,
                         struct failure *failure)
{
    /* Keys are left alone while answers come promptly: they are meant for after the save. */
    int64_t prompt_until_ms = now_ms() + 1000;
    for (;;) {
        enum source_step step = source_receive(app->source, arena, answer, failure);
        if (step != SOURCE_PENDING) {
            return step == SOURCE_ANSWERED;
        }
        struct pollfd source = source_pollfd(app->source);
        if (now_ms() < prompt_until_ms) {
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

static const char *expand_home(char *path, size_t size, const char *name)
{
    const char *home = getenv("HOME");
    if (home == NULL || strncmp(name, "~/", 2) != 0) {
        return name;
    }
    snprintf(path, size, "%s%s", home, name + 1);
    return path;
}

/* A name with no extension gets the session CSV. */
static const struct format *format_for(const char *name, struct failure *failure)
{
    const char *slash = strrchr(name, '/');
    bool has_extension = strchr(slash != NULL ? slash : name, '.') != NULL;
    return has_extension ? format_of_path(name, failure) : format_named("csv", failure);
}

static bool write_file(struct app *app, const char *name, struct failure *failure)
{
    const struct format *format = format_for(name, failure);
    if (format == NULL) {
        return false;
    }
    struct query query = {
        .selection = {.process = app->focus.process, .session = app->focus.session},
        .whole_run = true,
    };
    /* The one on screen, even if a newer one has come since. */
    if (*app->focus.process == '\0' && app_newest_process(app) != NULL) {
        query.selection.session = app_newest_process(app)->id;
    }
    app_say(app, "Saving %s…  Esc cancels", name);
    draw_screen(app);
    char path[PATH_MAX];
    bool saved = export_to_path(format->export, (struct asker){ask_without_freezing, app}, &query,
                                expand_home(path, sizeof path, name), failure);
    fetch_forget_pending(&app->fetcher);
    return saved;
}

static void save(struct app *app, const char *name)
{
    struct failure failure;
    if (write_file(app, name, &failure)) {
        app_say(app, "Saved %s", name);
    } else {
        failure_set(&failure, "Not saved: %s", failure.text);
        app_complain(app, failure.text);
    }
}

static void keep_file(struct app *app, const char *name)
{
    app_say(app, "Not saved: %s is left as it was", name);
}

static void save_or_confirm(struct app *app, const char *name)
{
    static const struct question replace_question = {
        .label = " exists. Replace it? (y/n)",
        .hint = "y replace it  n keep it",
        .yes_or_no = true,
        .accept = save,
        .cancel = keep_file,
    };
    char path[PATH_MAX];
    struct stat status;
    if (*name == '\0') {
        app_complain(app, "Not saved: the file needs a name");
    } else if (stat(expand_home(path, sizeof path, name), &status) == 0 &&
               S_ISREG(status.st_mode)) {
        prompt_open(app, &replace_question, name);
    } else {
        save(app, name);
    }
}

void save_ask_for_name(struct app *app, int kind)
{
    const struct session_row *process = app_newest_process(app);
    if (process == NULL) {
        app_complain(app, "There is nothing to save yet");
        return;
    }
    /* The name is the program's choice, and must not choose a folder or hide the file. */
    char name[MAX_OFFERED_NAME];
    snprintf(name, sizeof name, "%s", process->name);
    for (char *at = name; *at != '\0'; at++) {
        if (!isascii(*at) || !(isalnum(*at) || (*at == '-' && at > name))) {
            *at = '_';
        }
    }
    char offer[MAX_PROMPT_BYTES];
    snprintf(offer, sizeof offer, "%s-%u.%s", *name != '\0' ? name : "iprof", process->pid,
             kind == SAVE_CSV ? "csv" : "iprof");
    prompt_open(app, &name_question, offer);
}
