/* uthash, set to survive a lack of memory: an item that could not be added has no `hh.tbl`. */
#ifndef SERVER_MODEL_STORE_HASH_TABLE_H
#define SERVER_MODEL_STORE_HASH_TABLE_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Empties a table, and calls `release` with each of its items. */
#define HASH_RELEASE(table, release)                                                               \
    do {                                                                                           \
        __typeof__(table) item_ = (table);                                                         \
        HASH_CLEAR(hh, table);                                                                     \
        while (item_) {                                                                            \
            __typeof__(table) next_ = item_->hh.next;                                              \
            release(item_);                                                                        \
            item_ = next_;                                                                         \
        }                                                                                          \
    } while (0)

#endif
