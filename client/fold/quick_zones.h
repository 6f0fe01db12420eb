/* Inside the fold: the loop that takes nearly all events of manual zones. */
#ifndef CLIENT_FOLD_QUICK_ZONES_H
#define CLIENT_FOLD_QUICK_ZONES_H

#include "client/fold/state.h"

/*
 * Takes begins on known paths and ends of the innermost zone, until one is later than `latest` or
 * is anything else. The `count` events from `first` on are the tail's, in one run.
 */
void fold_quick_zones(struct fold *fold, struct event *first, size_t count, uint64_t latest);

#endif
