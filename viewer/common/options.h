/* The command lines of iprof-top and iprof-report, which share most of their options. */
#ifndef VIEWER_COMMON_OPTIONS_H
#define VIEWER_COMMON_OPTIONS_H

#include "server/export/formats.h"
#include "viewer/source/source.h"

enum viewer { VIEWER_TOP = 1 << 0, VIEWER_REPORT = 1 << 1 };

enum exit_status { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_OVER_BUDGET = 3 };

enum { MAX_BUDGETS = 256 };

/* Its texts point into argv. */
struct options {
    struct source_options source;
    /*
     * The selection ("all" by default for recordings and commands), quantity, cut-offs, zone_name
     * (--callgraph) and scope, with no parts. The scope is SCOPE_RUN unless an option chose one.
     */
    struct query query;
    char *diff_path; /* or NULL */

    /* iprof-top only. */
    bool no_mouse;
    double frame_budget_ns; /* 0 where not given */

    /* iprof-report only. */
    const struct format *format;
    const char *output_path; /* NULL for stdout */
    const char *budgets[MAX_BUDGETS];
    size_t budget_count;
};

/*
 * Reads the command line and IPROF_ADDR, and may reorder `argv`. It returns false where the
 * program should now exit with `status`: it has then printed the help, the version or an error.
 */
bool options_parse(enum viewer viewer, int argc, char **argv, struct options *options,
                   enum exit_status *status);

/* Prints one line on stderr, after the program's name, in a form that is safe on a terminal. */
__attribute__((format(printf, 2, 3))) void viewer_complain(enum viewer viewer, const char *format,
                                                           ...);

#endif
