/* Inside the fold: a channel passes from thread to thread, and each can name it. */
#ifndef CLIENT_FOLD_OWNER_H
#define CLIENT_FOLD_OWNER_H

#include "client/fold/state.h"

void owner_arrive(struct fold *fold, uint32_t thread, uint32_t flags);
void owner_name(struct fold *fold, struct name *name);
/* Adds to the set of further measures that are taken on the channel while it has this owner. */
void owner_declare(struct fold *fold, uint32_t measures);
void owner_leave(struct fold *fold);

/* Moves the open calls under `root`. `keys` is the table that their paths are now in. */
void owner_take_root(struct fold *fold, uint32_t root, const struct paths *keys);

#endif
