/* Gives the options' values their meaning. */
#ifndef VIEWER_COMMON_OPTION_VALUES_H
#define VIEWER_COMMON_OPTION_VALUES_H

#include "viewer/common/option_table.h"
#include "viewer/common/options.h"

/* What was typed for each option: NULL where it was not given, "" where it takes no value. */
struct option_values {
    char *of[OPTION_COUNT];
};

/* Fills the rest of `options`, whose files, command and budgets are already there. */
bool option_values_apply(enum viewer viewer, const struct option_values *values,
                         struct options *options, struct failure *failure);

#endif
