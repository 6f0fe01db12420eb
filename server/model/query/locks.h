/* Contended locks: their sums in the query's scope, and who waits for whom now. */
#ifndef SERVER_MODEL_QUERY_LOCKS_H
#define SERVER_MODEL_QUERY_LOCKS_H

#include "server/model/query/inquiry.h"

bool answer_locks(struct inquiry *inquiry);

/* One wait as an answer has it, without lanes. */
struct lock_wait_row locks_wait_row(struct inquiry *inquiry, const struct choice *choice,
                                    const struct lock_wait *wait);

/* The lock that a zone waited longest for in the frame in scope, with its holders. Or NULL. */
const struct lock_row *locks_most_awaited(struct inquiry *inquiry,
                                          const struct channel_zone *waiter);

/*
 * The lock that a zone has waited for in the run, with a wait of at least `shortest_ns`. NULL
 * unless there is just one. It has a holder only if there is just one of those too.
 */
const struct lock_row *locks_only_awaited(struct inquiry *inquiry, const struct choice *choice,
                                          const struct entry *waiter, double shortest_ns);

/* The problem "deadlock", with a count of 0 where there is none. Its text is in the answer. */
struct problem locks_deadlock(struct inquiry *inquiry, const struct choice *choice,
                              const struct heartbeat *heartbeat);

#endif
