/*
 * All that libiprof offers to an add-on: a library that wraps calls of the C library, linked or
 * preloaded. A program with libiprof.a exports no symbol, so the add-on finds this through an ELF
 * note (client/os/addon). It is no public interface, and the two must be of one release.
 */
#ifndef CLIENT_RECORD_ADDON_API_H
#define CLIENT_RECORD_ADDON_API_H

#include "client/base/problems.h"
#include "client/host/guard.h"

struct addon_api {
    const char *release; /* the first member in every release */
    /* The caller's this_thread. It is as far from the add-on's own variables in every thread. */
    struct thread *(*thread)(void);
    void (*add_problem)(enum problem_kind kind, uint64_t count);

    /* As in blocks.h. */
    bool (*count_malloc)(void);
    void *(*put_block_slowly)(void *block, uint64_t action);
    void (*put_block)(const void *block, uint64_t action);

    /* As in locks.h. */
    bool (*time_pthread_locks)(void);
    bool (*begin_lock_wait)(struct lock_attempt attempt);
    void (*end_lock_wait)(uintptr_t address, bool is_taken);
    void (*note_lock_release)(uintptr_t address);
    void (*forget_lock)(uintptr_t address);
    uint32_t (*thread_id)(void);
};

#endif
