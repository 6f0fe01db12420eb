/* A question on the status line, answered with a line of text or with y or n. */
#ifndef VIEWER_TOP_PARTS_PROMPT_H
#define VIEWER_TOP_PARTS_PROMPT_H

#include "viewer/top/state/app.h"

/* The functions may be NULL. The prompt has closed when `accept` or `cancel` is called. */
struct question {
    const char *label;
    const char *hint; /* stands in for the key bar */
    bool yes_or_no;   /* the text then is what the question is about */
    void (*change)(struct app *app, const char *text);
    void (*step)(struct app *app, int direction);
    void (*accept)(struct app *app, const char *text);
    void (*cancel)(struct app *app, const char *text);
    void (*draw_aside)(struct app *app, struct pen *pen);
};

void prompt_open(struct app *app, const struct question *question, const char *offer);
void prompt_take_key(struct app *app, uint32_t key);
void prompt_draw(struct app *app, struct pen pen);

#endif
