/* The share of the memory limit that connections and their buffers may hold. */
#ifndef SERVER_DAEMON_ALLOWANCE_H
#define SERVER_DAEMON_ALLOWANCE_H

#include "server/model/model.h"

/*
 * The first `prepaid_bytes` are reserved from the start, so that live programs and viewers are
 * served even when totals fill the model. `limit_bytes` keeps peers from pushing out all history.
 */
struct allowance {
    struct model *model;
    size_t prepaid_bytes, limit_bytes;
    size_t held_bytes;
};

bool allowance_open(struct allowance *allowance, struct model *model, size_t memory_bytes);

/* Makes one holder's share, `*share`, into `bytes`. Only growing can fail. */
bool allowance_set_share(struct allowance *allowance, size_t *share, size_t bytes);

#endif
