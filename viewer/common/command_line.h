/* Reads the words of a command line. */
#ifndef VIEWER_COMMON_COMMAND_LINE_H
#define VIEWER_COMMON_COMMAND_LINE_H

#include "viewer/common/options.h"
#include "viewer/common/viewer.h"

/*
 * Reads the command line and IPROF_ADDR, and may reorder `argv`. It returns false where the
 * program should now exit with `status`: it has then printed the help, the version or an error.
 */
bool command_line_parse(enum viewer viewer, int argc, char **argv, struct options *options,
                        enum exit_status *status);

#endif
