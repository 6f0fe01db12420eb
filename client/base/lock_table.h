/* What is known of the program's locks by their addresses. Its size is fixed, and it takes no lock.
 */
#ifndef CLIENT_BASE_LOCK_TABLE_H
#define CLIENT_BASE_LOCK_TABLE_H

#include "client/base/names.h"

enum { LOCK_BUCKET_BITS = 10 };

/* For locks that do not say themselves who waits for them. Several can share one. All relaxed. */
struct lock_bucket {
    _Atomic uint32_t waiters;
    _Atomic uint32_t takes, releases, last_taker; /* of the program's own kinds of lock */
};

extern struct lock_bucket lock_buckets[1 << LOCK_BUCKET_BITS];
/* Relaxed. Once it is set, every channel has the measure lock_wait. */
extern _Atomic bool lock_waits_are_timed;

static inline size_t lock_hash(uintptr_t address, unsigned bits)
{
    uint64_t hash = address * UINT64_C(0x9e3779b97f4a7c15);
    return ((hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93)) >> (64 - bits);
}

/* NULL past the limit of names. */
struct name *lock_name_intern(const char *text, bool may_map);

/* NULL for a lock without one. */
struct name *lock_name_of(uintptr_t address);

/* NULL forgets the lock. A name that the client made up never displaces one that was given. */
void lock_name_set(uintptr_t address, struct name *name, bool is_given, bool may_map);

#endif
