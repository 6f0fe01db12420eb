#include "client/base/lock_table.h"

#include "client/os/memory.h"
#include "protocol/text.h"

#include <errno.h>
#include <string.h>

enum { SET_BITS = 13, WAYS = 8, BEING_WRITTEN = 1 };

/* Sequentially consistent. A writer claims `address`, so a reader looks at that before and after.
 */
struct slot {
    _Atomic uintptr_t address;
    _Atomic uintptr_t name; /* plus 1 if it was given */
};

#define TABLE_BYTES (sizeof(struct slot) * WAYS << SET_BITS)

struct lock_bucket lock_buckets[1 << LOCK_BUCKET_BITS];
_Atomic bool lock_waits_are_timed;

static _Atomic(struct slot *) table;

struct name *lock_name_intern(const char *text, bool may_map)
{
    char cut[MAX_LOCK_NAME_BYTES + 1] = {0};
    memcpy(cut, text, text_cut_length(text, MAX_LOCK_NAME_BYTES));
    struct name *name = names_intern(NAME_LOCK, &(struct zone_definition){.name = cut}, may_map);
    return name == &overflow_name || name == &unnamed_name ? NULL : name;
}

static struct slot *set_of(uintptr_t address, bool may_map)
{
    struct slot *slots = atomic_load(&table);
    if (!slots && may_map) {
        int saved_errno = errno;
        struct slot *made = os_map(TABLE_BYTES);
        if (made && !atomic_compare_exchange_strong(&table, &slots, made)) {
            os_unmap(made, TABLE_BYTES);
        }
        slots = atomic_load(&table);
        errno = saved_errno;
    }
    return slots && address > BEING_WRITTEN ? slots + WAYS * lock_hash(address, SET_BITS) : NULL;
}

struct name *lock_name_of(uintptr_t address)
{
    struct slot *set = set_of(address, false);
    for (size_t way = 0; set && way < WAYS; way++) {
        if (atomic_load(&set[way].address) == address) {
            uintptr_t name = atomic_load(&set[way].name);
            return atomic_load(&set[way].address) == address ? name_at(name - name % 2) : NULL;
        }
    }
    return NULL;
}

/*
 * Many locks end without a word, so a full set has to guess which is gone. Those that were named
 * first tend to live longest, and have the first half of the set to themselves.
 */
static struct slot *choose_slot(struct slot *set, uintptr_t address, uintptr_t name)
{
    enum { NONE, ANY, NAMESAKE, MADE_UP, FREE, OWN } best = NONE, rank;
    struct slot *chosen = NULL;
    size_t victim = WAYS / 2 + lock_hash(address, 32) % (WAYS / 2);
    for (size_t way = 0; way < WAYS; way++) {
        uintptr_t its_address = atomic_load(&set[way].address);
        uintptr_t its_name = atomic_load(&set[way].name);
        rank = its_address == address ? OWN
               : its_address == 0     ? FREE
               : its_name % 2 == 0    ? MADE_UP
               : its_name == name     ? NAMESAKE
               : way == victim        ? ANY
                                      : NONE;
        if (rank >= best && rank != NONE && (rank > best || rank != FREE)) {
            best = rank;
            chosen = &set[way];
        }
    }
    bool is_wanted = name % 2 || (name ? best == FREE || best == MADE_UP : best == OWN);
    return is_wanted ? chosen : NULL;
}

void lock_name_set(uintptr_t address, struct name *name, bool is_given, bool may_map)
{
    uintptr_t word = name ? (uintptr_t)name + is_given : 0;
    struct slot *set = set_of(address, may_map && name);
    for (int tries = 0; set && tries < WAYS; tries++) {
        struct slot *slot = choose_slot(set, address, word);
        if (!slot) {
            return;
        }
        if (atomic_exchange(&slot->address, BEING_WRITTEN) != BEING_WRITTEN) {
            atomic_store(&slot->name, word);
            atomic_store(&slot->address, name ? address : 0);
            return;
        }
    }
}
