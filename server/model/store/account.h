/* Counts the model's memory. Taking memory never frees any: that is for reclaim.h. */
#ifndef SERVER_MODEL_STORE_ACCOUNT_H
#define SERVER_MODEL_STORE_ACCOUNT_H

#include "server/model/store/state.h"

void account_open(struct model *model, size_t limit_bytes);
struct pool account_session_pool(struct session *session);

/* What an allocation takes from the heap, with the allocator's overhead. */
size_t account_cost(size_t size);
/* The part of the limit that sessions may fill. The rest is for frames, buffers and queries. */
size_t account_session_share(const struct model *model);

/* Counts memory that came from elsewhere, if reclaiming can make up for it. */
bool account_charge(struct model *model, size_t bytes);
void account_refund(struct model *model, size_t bytes);

#endif
