/* What the worker does for threads that cannot do it themselves. */
#ifndef CLIENT_RUNTIME_UPKEEP_H
#define CLIENT_RUNTIME_UPKEEP_H

#include "client/fold/channel.h"

/* How often the worker looks whether a new thread has got a name. */
enum { NAME_LOOKS = 4 };

/*
 * Renames threads that got a name from the system just after their first event, as every
 * instrumented one does. Looks at all that are young, or only at the new ones.
 */
void upkeep_notice_names(bool all);

/* Frees the channels of threads that ended unnoticed. Looks at all, or at the likely ones. */
void upkeep_release_ended(bool all);

/* Ends a channel's stream of events, and leaves it to the next owner. */
void upkeep_release_channel(struct channel *channel);

#endif
