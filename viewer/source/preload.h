/* The environment that makes a launched command load add-ons, such as libiprof-alloc. */
#ifndef VIEWER_SOURCE_PRELOAD_H
#define VIEWER_SOURCE_PRELOAD_H

#include "protocol/failure.h"

#include <stddef.h>

enum addon { ADDON_ALLOC, ADDON_LOCKS, ADDON_COUNT };

enum { MOST_PRELOAD_VARIABLES = 3 };

struct preload {
    char *variables[MOST_PRELOAD_VARIABLES]; /* NAME=VALUE; each holds what we inherited, too */
    size_t count;
};

/* `addons` has the bit 1 << ADDON for each. Release it whether this fails or not. */
bool preload_prepare(struct preload *preload, unsigned addons, struct failure *failure);
void preload_release(struct preload *preload);

#endif
