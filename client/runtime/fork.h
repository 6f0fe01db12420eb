/* The channels across a fork. */
#ifndef CLIENT_RUNTIME_FORK_H
#define CLIENT_RUNTIME_FORK_H

#include "client/fold/marks.h"

void fork_before(void);
void fork_after_in_parent(void);
void fork_after_in_child(void);

/* At a forked child's first event: empties the channels, and keeps their open zones. */
void fork_restart_channels(struct marks *marks);

#endif
