/* All that the user should know before trusting the figures, the most pressing first. */
#ifndef VIEWER_TOP_PARTS_NOTICES_H
#define VIEWER_TOP_PARTS_NOTICES_H

#include "viewer/top/state/app.h"

struct notice {
    const char *text;
    uint32_t color;
};

struct notices {
    struct notice *items;
    size_t count;
};

/* They last as long as the scratch arena. */
struct notices notices_gather(struct app *app);

/* "exited with status 3", of a launched command that has ended. */
const char *notices_command_fate(struct app *app);

#endif
