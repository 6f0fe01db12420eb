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

struct word {
    char text[MAX_OFFERED_NAME];
};

/* A name is the program's choice, and must not choose a folder or hide the file. */
static struct word word_of(const char *name)
{
    struct word word;
    snprintf(word.text, sizeof word.text, "%s", name);
    for (char *at = word.text; *at != '\0'; at++) {
        if (!isascii(*at) || !(isalnum(*at) || (*at == '-' && at > word.text))) {
            *at = '_';
        }
    }
    return word;
}

void ask_for_file_name(struct app *app, int kind)
{
    static const struct question question = {
        .label = "Save as:",
        .hint = "Enter save  Esc cancel  .csv .json .txt .folded .pprof .trace.json .iprof",
        .accept = save_or_confirm,
    };
    const struct session_row *process = app_leading_process(app);
    if (process == NULL) {
        app_complain(app, "There is nothing to save yet");
        return;
    }
    bool of_channel = kind == SAVE_CSV && *app->focus.channel != '\0';
    char offer[MAX_PROMPT_BYTES];
    snprintf(offer, sizeof offer, "%s-%u%s%s.%s",
             *process->name != '\0' ? word_of(process->name).text : "iprof", process->pid,
             of_channel ? "-" : "", of_channel ? word_of(app->focus.channel).text : "",
             kind == SAVE_CSV ? "csv" : "iprof");
    prompt_open(app, &question, offer);
}
