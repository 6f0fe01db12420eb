/* The one table of options, which feeds both the parser and --help. */
#ifndef VIEWER_COMMON_OPTION_TABLE_H
#define VIEWER_COMMON_OPTION_TABLE_H

#include "viewer/common/viewer.h"

#include <stdio.h>

enum option_id {
    OPTION_CONNECT,
    OPTION_RECORD,
    OPTION_ALLOCS,
    OPTION_FUNCTIONS,
    OPTION_LOCKS,
    OPTION_PROCESS,
    OPTION_CHANNEL,
    OPTION_SORT,
    OPTION_COLUMNS,
    OPTION_MIN_SELF,
    OPTION_MIN_HIER,
    OPTION_SMOOTHING,
    OPTION_FRAME,
    OPTION_FROM,
    OPTION_TO,
    OPTION_CALLGRAPH,
    OPTION_SLOWEST,
    OPTION_DIFF,
    OPTION_BASE_FROM,
    OPTION_BASE_TO,
    OPTION_AGAINST,
    OPTION_RUNS,
    OPTION_BUDGET,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_FRAME_BUDGET,
    OPTION_NO_MOUSE,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

struct option_entry {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what the help calls it; NULL for an option that takes none */
    unsigned viewers;
    const char *help;
};

extern const struct option_entry option_table[OPTION_COUNT];

void viewer_write_help(enum viewer viewer, FILE *out);

#endif
