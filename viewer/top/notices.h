/* All that the user should know before trusting the figures, the most pressing first. */
#ifndef VIEWER_TOP_NOTICES_H
#define VIEWER_TOP_NOTICES_H

#include "viewer/top/app.h"

struct notice {
    const char *text;
    uint32_t colour;
};

struct notices {
    struct notice *items;
    size_t count;
};

/* They last until the next drawing. */
struct notices notices_gather(struct app *app);

/* "exited with status 3", of a launched command that has ended. */
const char *notices_command_fate(struct app *app);

#endif
