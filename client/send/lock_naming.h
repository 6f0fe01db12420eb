/* Names a lock that the program has not named: after its symbol, or the place of its first wait. */
#ifndef CLIENT_SEND_LOCK_NAMING_H
#define CLIENT_SEND_LOCK_NAMING_H

#include "client/fold/lock_log.h"

enum { KNOWN_RANGE_LIMIT = 512 };

/* What the files have said, as they are slow to ask. All zero is empty. */
struct lock_naming {
    struct known_range {
        uintptr_t start, size;
        struct name *name; /* NULL for a place that says nothing */
    } ranges[KNOWN_RANGE_LIMIT];
    size_t count; /* of all that there have been */
};

/* Never NULL. `zone` is the name of the waiter's zone or channel. */
struct name *lock_naming_name(struct lock_naming *naming, const struct lock_attempt *attempt,
                              const char *zone);

#endif
