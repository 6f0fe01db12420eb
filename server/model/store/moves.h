/*
 * Where the client puts a node's totals when a function on demand goes off: the function's go to
 * its caller, and so do the nodes that it called. Older sums must move too, to be compared with
 * them.
 */
#ifndef SERVER_MODEL_STORE_MOVES_H
#define SERVER_MODEL_STORE_MOVES_H

#include "server/model/store/state.h"

struct move {
    uint32_t to;
    bool is_off; /* so its calls count nowhere */
};

/* By node, in the model's scratch arena; NULL out of memory. */
const struct move *moves_find(struct session *session);

/* `into` are the sums of the node that it moves to, which may be its own. */
void move_sums(struct move move, uint64_t from[static NODE_SUMS], uint64_t into[static NODE_SUMS]);

#endif
