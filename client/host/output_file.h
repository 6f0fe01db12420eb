/* Files that a variable names, such as IPROF_FILE, which a child must not take from its parent. */
#ifndef CLIENT_HOST_OUTPUT_FILE_H
#define CLIENT_HOST_OUTPUT_FILE_H

#include "protocol/failure.h"

#include <limits.h>
#include <stdint.h>

/* Makes `pattern` absolute, as the program may change its directory. False if it is too long. */
bool output_file_anchor(char out[static PATH_MAX], const char *pattern);

/*
 * Call as the library loads. Leaves a note in the environment, for programs that this one starts,
 * that the file in `variable` is taken. Returns whether such a note was already there.
 */
bool output_file_claim(const char *variable);

/*
 * Creates the file, with %p as the pid and %s as the session. An `inherited` pattern, or one whose
 * file another process is writing, replaces nothing: its name gets the pid. Returns -1 on failure.
 */
int output_file_create(const char *pattern, bool inherited, uint64_t session,
                       char path[static PATH_MAX], struct failure *failure);

/* Opens a file that output_file_create made, to add to it. Returns -1 on failure. */
int output_file_resume(const char *path);

#endif
