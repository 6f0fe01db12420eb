/* The prompts that change what is shown. */
#ifndef VIEWER_TOP_QUESTIONS_H
#define VIEWER_TOP_QUESTIONS_H

#include "viewer/top/state/app.h"

void ask_for_search(struct app *app, int unused);
void ask_for_filter(struct app *app, int unused);
void ask_for_frame(struct app *app, int unused);
void ask_for_budget(struct app *app, int unused);

#endif
