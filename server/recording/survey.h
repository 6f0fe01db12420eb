/* A look at the start of each file: whether it is a recording, and where it goes among the rest. */
#ifndef SERVER_RECORDING_SURVEY_H
#define SERVER_RECORDING_SURVEY_H

#include "protocol/failure.h"

#include <stddef.h>
#include <stdint.h>

struct surveyed_file {
    const char *path;
    uint64_t size;
    uint64_t session; /* its first; 0 where the file is cut inside its greeting */
    uint64_t started_unix_ns;
    uint64_t sequence; /* of its first snapshot or frame */
};

/* Fills `files`, in the order to load them. Fails on the first one that is no recording. */
bool survey_files(char *const *paths, size_t count, struct surveyed_file *files,
                  struct failure *failure);

#endif
