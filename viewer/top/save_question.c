#include "viewer/top/save_question.h"

#include "viewer/top/parts/prompt.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_OFFERED_NAME = 40 };

struct path path_of(const char *name)
{
    struct path path;
    const char *home = strncmp(name, "~/", 2) == 0 ? getenv("HOME") : NULL;
    snprintf(path.text, sizeof path.text, "%s%s", home != NULL ? home : "", name + (home != NULL));
    return path;
}

static void save(struct app *app, const char *name)
{
    snprintf(app->save_name, sizeof app->save_name, "%s", name);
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
    struct stat status;
    if (*name == '\0') {
        app_complain(app, "Not saved: the file needs a name");
    } else if (stat(path_of(name).text, &status) == 0 && S_ISREG(status.st_mode)) {
        prompt_open(app, &replace_question, name);
    } else {
        save(app, name);
    }
}

void ask_for_file_name(struct app *app, int kind)
{
    static const struct question question = {
        .label = "Save as:",
        .hint = "Enter save  Esc cancel  .csv .json .txt .folded .pprof .trace.json .iprof",
        .accept = save_or_confirm,
    };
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
    prompt_open(app, &question, offer);
}
