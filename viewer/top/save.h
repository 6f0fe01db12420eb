/* Saves reports and recordings of the chosen processes, whatever is on screen. */
#ifndef VIEWER_TOP_SAVE_H
#define VIEWER_TOP_SAVE_H

#include "viewer/top/app.h"

enum save_kind { SAVE_CSV, SAVE_RECORDING };

/* The kind only chooses the name that is offered: the extension decides the format. */
void save_ask_for_name(struct app *app, int kind);

#endif
