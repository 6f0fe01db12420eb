/* A command, and the private collector that it reports to, on a thread of this process. */
#ifndef VIEWER_SOURCE_LAUNCH_H
#define VIEWER_SOURCE_LAUNCH_H

#include "viewer/source/command.h"
#include "viewer/source/source_options.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LAUNCH_TOKEN_BYTES = 16, MAX_LAUNCH_WARNINGS = 4 };

struct launch {
    struct collector *collector;
    pthread_t thread;
    struct address address;
    char token[2 * LAUNCH_TOKEN_BYTES + 1];
    struct command command;
    bool is_draining;
    struct failure notice; /* as source_notice */
    void (*tell)(const char *line);

    /* The first lines of the collector's log, which its thread writes. */
    struct failure warnings[MAX_LAUNCH_WARNINGS];
    atomic_size_t warning_count;
};

/* `launch` is all zero, and must not move. */
bool launch_start(struct launch *launch, const struct source_options *options,
                  struct failure *failure);

/* As source_command_ended, source_warning and source_close. */
bool launch_has_ended(struct launch *launch, bool wait, int *status);
const char *launch_warning(const struct launch *launch, size_t index);
bool launch_close(struct launch *launch, struct failure *failure);

#endif
