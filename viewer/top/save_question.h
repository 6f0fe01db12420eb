/* Asks under which name to save, and whether to replace a file. */
#ifndef VIEWER_TOP_SAVE_QUESTION_H
#define VIEWER_TOP_SAVE_QUESTION_H

#include "viewer/top/state/app.h"

#include <limits.h>

enum save_kind { SAVE_CSV, SAVE_RECORDING };

/* The kind only chooses the name that is offered: the extension decides the format. */
void ask_for_file_name(struct app *app, int kind);

struct path {
    char text[PATH_MAX];
};

/* The file that a typed name means, with ~/ as a shell reads it. */
struct path path_of(const char *name);

#endif
