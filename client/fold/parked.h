/* Inside the fold: the open calls of the stacks that the channel's thread has switched away from.
 */
#ifndef CLIENT_FOLD_PARKED_H
#define CLIENT_FOLD_PARKED_H

#include "client/fold/state.h"

/* `place` is the stack pointer at which the stack stops, and later goes on. */
void parked_leave_stack(struct fold *fold, uint64_t place);
void parked_return_to_stack(struct fold *fold, uint64_t place);

#endif
