/* The tallies of the paths that are active, on their way into a slice. */
#ifndef CLIENT_FOLD_TALLIES_H
#define CLIENT_FOLD_TALLIES_H

#include "client/fold/paths.h"

/* Adds to a further measure of the path in this frame, by the measure's rule. Times are ticks. */
void tallies_add_further(struct paths *paths, uint32_t index, enum measure measure, uint64_t value);

/* Sets the slice's counts of tallies to the most that the next call could write. */
void tallies_count(const struct paths *paths, struct slice *slice);

/* Moves the tallies that are not empty into a slice that was so counted, or with NULL drops them.
 */
void tallies_take(struct paths *paths, struct slice *slice);

/* The same for only those that are under `root`, or only those that are not. */
void tallies_take_some(struct paths *paths, uint32_t root, bool under, struct slice *slice);

/* Copies those of the paths up to `last_path` into a slice that was counted, and leaves them. */
void tallies_copy(struct paths *paths, uint32_t last_path, struct slice *slice);

#endif
