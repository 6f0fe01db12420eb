/* Inside the fold: ends a frame, and makes a slice of what the channel gathered in it. */
#ifndef CLIENT_FOLD_CUT_H
#define CLIENT_FOLD_CUT_H

#include "client/fold/fold.h"

/*
 * At the next of the program's marks, or at `last_tick` if that is earlier. On the sampled clock
 * the thread that marks is cut at a tick: a mark is no random instant, so time that it took from
 * the next tick would always be missing from the frame's first zones.
 */
void cut_at_mark(struct fold *fold, uint64_t last_tick);

/* At a mark of the channel's own. `mark` matters on a late channel only. */
void cut_own_frame(struct fold *fold, uint64_t mark);
void cut_own_rest(struct fold *fold);

#endif
