/* A comparison in each of the formats that have FORMAT_DIFF. */
#ifndef SERVER_EXPORT_DIFF_REPORT_H
#define SERVER_EXPORT_DIFF_REPORT_H

#include "server/export/diff.h"
#include "server/export/formats.h"

struct diff_report {
    const struct format *format;
    const struct query *query; /* a row is left out where both sides are under its cut-offs */
    const struct diff_runs *runs;
    const struct diff *diff;
};

/* An output_writer, whose context is a struct diff_report. */
bool diff_report_write(void *report, FILE *out, struct failure *failure);

#endif
