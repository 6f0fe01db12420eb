/* --functions, for a program that is already running. */
#ifndef VIEWER_REPORT_FUNCTIONS_H
#define VIEWER_REPORT_FUNCTIONS_H

#include "viewer/source/source.h"

/* Asks the selected processes, and then gives the functions a moment in which to be called. */
bool functions_switch(struct source *source, const struct selection *selection, const char *list,
                      struct failure *failure);

#endif
