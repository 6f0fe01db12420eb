/*
 * The file of a new recording, under a name that may be taken. No recording is ever truncated: an
 * old one moves to NAME.1.iprof, or the next free number. Whoever writes a recording holds flock on
 * it, and where another run holds NAME.iprof, the new one takes the number instead.
 */
#ifndef SERVER_EXPORT_RECORDING_FILE_H
#define SERVER_EXPORT_RECORDING_FILE_H

#include "protocol/failure.h"

#include <limits.h>

enum { RECORDING_MODE = 0600 };

struct recording_file {
    int fd;
    char name[PATH_MAX];     /* the one that was asked for, with its links followed */
    char numbered[PATH_MAX]; /* the one with a number, or "" */
    int old_fd;              /* holds the lock of the recording that was there, or -1 */
    bool has_name;           /* else this file is the numbered one */
    bool is_new;             /* it is not a device, a pipe or an empty file that was there */
};

/* Whether the file starts as a recording does. */
bool is_recording(int fd);

/* Fails where something is at `path` that a recording must not take the place of. */
bool recording_file_check(const char *path, struct failure *failure);

/* An old recording keeps its name for now. */
bool recording_file_open(struct recording_file *file, const char *path, struct failure *failure);

/* Whether another run is writing under the name, so that this file will stay the numbered one. */
bool recording_file_is_displaced(const struct recording_file *file);

/*
 * Gives the name to this file and the number to the old one, or with `ours` false the reverse.
 * Returns false with errno set.
 */
bool recording_file_give_name(struct recording_file *file, bool ours);

/* Without `keep`, all is left as it was found. Returns false with errno set. */
bool recording_file_close(struct recording_file *file, bool keep);

#endif
