/* What the command line of iprof-top or iprof-report asks for. The two share most options. */
#ifndef VIEWER_COMMON_OPTIONS_H
#define VIEWER_COMMON_OPTIONS_H

#include "server/export/estimate.h"
#include "server/export/formats.h"
#include "viewer/source/source_options.h"

enum { MAX_BUDGETS = 256, DEFAULT_RUNS = 10 };

/* Its texts point into argv. */
struct options {
    struct source_options source;
    /*
     * The selection ("all" by default for recordings and commands), quantity, cut-offs, zone_name
     * (--callgraph) and scope, with no parts. The scope is SCOPE_RUN unless an option chose one.
     */
    struct query query;
    uint64_t columns[QUANTITY_COUNT]; /* what the query's `quantities` points to */
    char *diff_paths[MAX_RUNS];
    size_t diff_count;
    const char *functions; /* to ask of a running program; a command gets them by its environment */

    /* iprof-top only. */
    bool no_mouse;
    double frame_budget_ns; /* 0 where not given */

    /* iprof-report only. */
    const struct format *format;
    struct time_bound base_from, base_to; /* where neither is given, the query's */
    char *against;                        /* a program to run as the base, or NULL */
    size_t runs;                          /* of the command, and of that program */
    const char *output_path;              /* NULL for stdout */
    const char *budgets[MAX_BUDGETS];
    size_t budget_count;
};

static inline bool options_have_base_stretch(const struct options *options)
{
    return options->base_from.anchor != TIME_OPEN || options->base_to.anchor != TIME_OPEN;
}

static inline bool options_compare(const struct options *options)
{
    return options->against || options->diff_count > 0 || options_have_base_stretch(options);
}

#endif
