/* Finds a collector's addresses on a thread of its own, as a name server can take long. */
#ifndef VIEWER_SOURCE_LOOK_UP_H
#define VIEWER_SOURCE_LOOK_UP_H

#include "client/os/dial.h"

/*
 * Runs dial_begin on a copy of `dial`. Returns a descriptor that becomes readable when that is
 * done, or -1. The caller closes it, and may do so at any time.
 */
int look_up_start(const struct dial *dial, const struct address *address, struct failure *failure);

/* Once `fd` is readable, has the effects and the result of dial_begin. */
bool look_up_finish(int fd, struct dial *dial, struct failure *failure);

#endif
