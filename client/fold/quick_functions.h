/* Inside the fold: the loop that takes nearly all events of an instrumented program. */
#ifndef CLIENT_FOLD_QUICK_FUNCTIONS_H
#define CLIENT_FOLD_QUICK_FUNCTIONS_H

#include "client/fold/state.h"

/*
 * Takes entries on known paths and exits of the innermost function, until one is later than
 * `latest` or is anything else. The `count` events from `event` on are the tail's, in one run.
 */
void fold_quick_functions(struct fold *fold, struct event *event, size_t count, uint64_t latest);

#endif
