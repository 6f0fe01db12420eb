/* Files that a variable names, such as IPROF_FILE, which many processes may be given at once. */
#ifndef CLIENT_HOST_OUTPUT_FILE_H
#define CLIENT_HOST_OUTPUT_FILE_H

#include "client/os/file.h"
#include "protocol/failure.h"

enum output_kind {
    OUTPUT_RECORDING, /* an earlier one is moved aside, and any other file is left alone */
    OUTPUT_REPORT,    /* it replaces what was there before this process began */
};

/*
 * A report's writer sets the file's time to the microsecond, as the kernel's stamp is too coarse to
 * order runs by. A program that starts just after cannot tell by that whether it is the next run,
 * or a child that the writer left behind. So a writer with children adds this.
 */
enum { HAD_CHILDREN_NS = 1 };

struct output_file {
    bool is_second;        /* the plain name is the parent's, or that of our own first file */
    bool name_was_foreign; /* the plain name holds something that is no recording */
    char path[PATH_MAX];   /* empty until there is a file */
    struct os_file_id id;
};

/* Makes `pattern` absolute, as the program may change its directory. False if it is too long. */
bool output_file_anchor(char out[static PATH_MAX], const char *pattern);

/*
 * Creates and locks the file, with %p as the pid and %s as the session. Where the name is not to be
 * had, it gets the pid. Returns -1 on failure. `failure` also explains `name_was_foreign`.
 */
int output_file_create(struct output_file *file, const char *pattern, enum output_kind kind,
                       uint64_t session, struct failure *failure);

/* Opens the file that was created, to add to it. Returns -1 where that is gone or in use. */
int output_file_resume(const struct output_file *file);

#endif
