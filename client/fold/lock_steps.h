/* Inside the fold: gives the time in contended locks to call paths, and logs it for the worker. */
#ifndef CLIENT_FOLD_LOCK_STEPS_H
#define CLIENT_FOLD_LOCK_STEPS_H

#include "client/fold/state.h"

/* For an event whose data is in `fold->data`. */
void lock_steps_take(struct fold *fold, enum lock_step step);

/* Before a cut, so that each frame has its part of a wait that goes on. */
void lock_steps_count_wait(struct fold *fold);

#endif
