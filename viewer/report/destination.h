/* Where the report goes: stdout, or the file of -o. */
#ifndef VIEWER_REPORT_DESTINATION_H
#define VIEWER_REPORT_DESTINATION_H

#include "server/export/output.h"
#include "viewer/common/options.h"

/* Refuses binary output to a terminal, and a report that would replace one of its recordings. */
bool destination_makes_sense(const struct options *options, struct failure *failure);

bool destination_write(const struct options *options, output_writer *write, void *context,
                       struct failure *failure);

#endif
