/* Inside the fold: ends a frame, and makes a slice of what the channel gathered in it. */
#ifndef CLIENT_FOLD_CUT_H
#define CLIENT_FOLD_CUT_H

#include "client/fold/fold.h"

/* At the next of the program's marks. */
void cut_at_mark(struct fold *fold);

/* At a mark of the channel's own. `mark` matters on a late channel only. */
void cut_own_frame(struct fold *fold, uint64_t mark);
void cut_own_rest(struct fold *fold);

#endif
