/*
 * The cut ends a frame on one channel, and makes a slice of what the channel gathered in it.
 *
 * A mark is an instant that all channels share, and is in no ring but that of the thread which set
 * it. A channel is cut when the fold meets its first event after that instant, or when the worker
 * finds that there is none, so a thread that sleeps is cut like any other. The open calls get their
 * time up to the mark and stay open, the tallies move into the slice, and the next frame starts
 * from zeroes. Each tick is thus in exactly one slice. An event that was stamped before the mark
 * and published after the cut finds the fold's time already past it, and counts in the next frame.
 */
#ifndef CLIENT_FOLD_CUT_H
#define CLIENT_FOLD_CUT_H

#include "client/fold/state.h"

/*
 * At the next of the program's marks, or at `last_tick` if that is earlier. On the sampled clock
 * the thread that marks is cut at a tick: a mark is no random instant, so time that it took from
 * the next tick would always be missing from the frame's first zones. `is_own_mark` says that this
 * channel's thread has set it.
 */
void cut_at_mark(struct fold *fold, uint64_t last_tick, bool is_own_mark);

/* At a mark of the channel's own. `mark` matters on a late channel only. */
void cut_own_frame(struct fold *fold, uint64_t mark);
void cut_own_rest(struct fold *fold);

#endif
