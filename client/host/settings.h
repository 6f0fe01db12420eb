/* What the environment and iprof_start ask for. */
#ifndef CLIENT_HOST_SETTINGS_H
#define CLIENT_HOST_SETTINGS_H

#include "client/send/hitches.h"
#include "protocol/address.h"
#include "protocol/bounds.h"

#include <iprof/iprof.h>
#include <limits.h>

/* Copies, as the program may change its environment and its strings at any time. */
struct settings {
    bool enabled;
    bool log;
    bool strict;
    bool cpu_time;
    bool sampled_clock;
    struct timeline_policy timeline;
    bool has_destination; /* not where it was mistyped: the default may be somebody else's */
    struct address address;
    char name[MAX_NAME_BYTES + 1];
    char token[MAX_NAME_BYTES + 1];
    char roll[MAX_NAME_BYTES + 1]; /* a launcher's folder in which processes sign, or empty */
    char file[PATH_MAX];           /* an absolute pattern, or empty */
};

/* A bad value is logged, and gives false and the default. It allocates nothing. */
bool settings_read(struct settings *settings, const iprof_options *options);

#endif
