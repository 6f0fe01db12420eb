/*
 * One copy of each zone's, channel's and counter's name, kept for the life of the process.
 *
 * The table takes no lock and does not call malloc, so a name can first be seen anywhere: in a
 * signal handler, inside the program's allocator, or on a real-time thread.
 */
#ifndef CLIENT_BASE_NAMES_H
#define CLIENT_BASE_NAMES_H

#include "protocol/calls.h"

#include <stdatomic.h>

enum name_use {
    NAME_DYNAMIC_ZONE,
    NAME_STATIC_ZONE, /* the same zone as a dynamic one of that name, with room kept for it */
    NAME_CHANNEL,
    NAME_COUNTER,
    NAME_LOCK,
};

enum {
    ZONE_NAME_LIMIT = 1 << 16,
    CHANNEL_NAME_LIMIT = 4096,
    COUNTER_NAME_LIMIT = 1024,
    LOCK_NAME_LIMIT = 4096
};

/* Programs hold these as iprof_zone handles. */
struct name {
    _Alignas(16) struct name *next;
    uint64_t hash;
    uint32_t length;
    uint32_t space;
    /* Channels and counters use only its name. The id is the session's, and 0 before it is sent. */
    struct zone_definition definition;
    /* Of a zone's slowest calls. Both are hints for the folds, and relaxed. */
    _Atomic uint64_t slowest[SLOWEST_CALLS]; /* fold/call_counts.c */
    _Atomic uint32_t slow_zone; /* its number among those whose calls are kept, from 1, or 0 */
    _Atomic uint32_t unit;      /* of a counter; published by names_unit_changes */
    uint32_t task_tally;        /* the worker's: that of the tasks with this name, from 1, or 0 */
};

/* Events and call paths hold a name as its address. */
static inline struct name *name_at(uint64_t address)
{
    return (struct name *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

extern struct name own_cost_name, overflow_name, unnamed_name;

/* Raised with release order after a unit has changed, for the acquire of whoever sends them. */
extern _Atomic uint32_t names_unit_changes;

/*
 * The name that `wanted` describes; its id is ignored. Never NULL: past a limit it is
 * overflow_name. Without `may_map`, it makes no system call and causes no page fault.
 */
struct name *names_intern(enum name_use use, const struct zone_definition *wanted, bool may_map);

/* Makes the table and room for more names resident. Call it again as names use that room up. */
void names_prefault(void);

/* For a new session, which numbers them afresh. */
void names_forget_ids(void);

#endif
