/* A file that is replaced only once all of its new content is written. */
#ifndef SERVER_EXPORT_OUTPUT_H
#define SERVER_EXPORT_OUTPUT_H

#include "server/export/export.h"

#include <stdio.h>

/* Neither kind takes the place of the other. server/export/recording_file.h has the rest. */
enum output_kind { OUTPUT_REPORT, OUTPUT_RECORDING };

enum output_kind output_kind_of(export_function *export);

typedef bool output_writer(void *context, FILE *out, struct failure *failure);

/*
 * A symlink keeps pointing at its file, and a file keeps its permissions. A device, a FIFO or a
 * descriptor such as /dev/stdout cannot be replaced, and is written to directly.
 */
bool output_write(const char *path, enum output_kind kind, output_writer *write, void *context,
                  struct failure *failure);

/* Fails, before any work is done, where output_write plainly would. It creates nothing. */
bool output_check(const char *path, enum output_kind kind, struct failure *failure);

#endif
