#include "client/base/names.h"

#include "client/base/cpu.h"
#include "client/base/problems.h"
#include "client/os/memory.h"
#include "client/os/sanitizer.h"
#include "protocol/bounds.h"
#include "protocol/text.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum { BUCKETS = 1 << 15, CHUNK_BYTES = 128 << 10, STATIC_ZONE_LIMIT = MAX_ZONES - 4096 };
enum name_space { SPACE_ZONES, SPACE_CHANNELS, SPACE_COUNTERS, SPACE_LOCKS, SPACES };

struct chunk {
    _Atomic size_t used; /* relaxed: it only divides the bytes up */
    alignas(struct name) char bytes[];
};

struct name own_cost_name = {.definition = {.kind = ZONE_OWN_COST, .name = "(iprof)"}};
struct name overflow_name = {.definition = {.kind = ZONE_OVERFLOW, .name = "(overflow)"}};
struct name unnamed_name = {.definition = {.name = "(unnamed)"}};

/* Each is stored with release order and loaded with acquire, which publishes what it points to. */
static _Atomic(struct name *) buckets[BUCKETS];
static _Atomic(struct chunk *) current_chunk, spare_chunk;
static _Atomic uint32_t counts[SPACES]; /* relaxed */

static struct chunk *map_chunk(void)
{
    int saved_errno = errno;
    struct chunk *chunk = os_map(CHUNK_BYTES);
    errno = saved_errno;
    return chunk;
}

static void *allocate(size_t size, bool may_map)
{
    size = (size + alignof(struct name) - 1) & ~(alignof(struct name) - 1);
    struct chunk *chunk = atomic_load_explicit(&current_chunk, memory_order_acquire);
    if (chunk) {
        size_t start = atomic_fetch_add_explicit(&chunk->used, size, memory_order_relaxed);
        if (start + size <= CHUNK_BYTES - sizeof *chunk) {
            return chunk->bytes + start;
        }
    }
    chunk = atomic_exchange_explicit(&spare_chunk, NULL, memory_order_acquire);
    if (!chunk && may_map) {
        chunk = map_chunk();
    }
    if (!chunk) {
        return NULL;
    }
    /* Two threads that get here at once each start a chunk, and one's rest goes unused. */
    atomic_store_explicit(&chunk->used, size, memory_order_relaxed);
    atomic_store_explicit(&current_chunk, chunk, memory_order_release);
    return chunk->bytes;
}

/* Eight bytes a step, as a dynamic zone pays for it on every call. */
static uint64_t hash_text(uint64_t hash, const char *text, size_t length)
{
    const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t word = 0;
    if (length < sizeof word) {
        for (size_t i = 0; i < length; i++) {
            word = word << 8 | (unsigned char)text[i];
        }
    } else {
        for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
            memcpy(&word, text + at, sizeof word);
            hash = (hash ^ word) * spread;
            hash ^= hash >> 32;
        }
        memcpy(&word, text + length - sizeof word, sizeof word);
    }
    hash = (hash ^ word) * spread;
    return (hash ^ hash >> 32) * spread;
}

static size_t cut_length(const char *text)
{
    return text ? text_cut_length(text, MAX_NAME_BYTES) : 0;
}

static bool same_text(const char *kept, const char *text)
{
    size_t length = cut_length(text);
    return strlen(kept) == length && (length == 0 || memcmp(kept, text, length) == 0);
}

/* What is looked for. It points at the definition, as dynamic zones would pay for a copy. */
struct key {
    uint64_t hash;
    uint32_t length;
    uint32_t space;
    const struct zone_definition *definition;
};

static bool same_name(const struct name *a, const struct key *wanted)
{
    const struct zone_definition *kept = &a->definition;
    const struct zone_definition *given = wanted->definition;
    if (a->hash != wanted->hash || a->length != wanted->length || a->space != wanted->space ||
        kept->kind != given->kind || ((kept->flags ^ given->flags) & (ZONE_GPU | ZONE_TASK)) ||
        memcmp(kept->name, given->name, a->length) != 0) {
        return false;
    }
    return kept->kind != ZONE_FUNCTION ||
           (kept->line == given->line && same_text(kept->file, given->file) &&
            same_text(kept->signature, given->signature));
}

static struct name *find(struct name *first, const struct key *wanted)
{
    while (first && !same_name(first, wanted)) {
        first = first->next;
    }
    return first;
}

static struct name *copy(const struct key *wanted, bool may_map)
{
    struct name result = {.hash = wanted->hash,
                          .length = wanted->length,
                          .space = wanted->space,
                          .definition = *wanted->definition};
    const char **texts[] = {&result.definition.name, &result.definition.signature,
                            &result.definition.file};
    size_t lengths[] = {wanted->length, cut_length(*texts[1]), cut_length(*texts[2])};
    struct name *name = allocate(sizeof *name + lengths[0] + lengths[1] + lengths[2] + 3, may_map);
    if (!name) {
        return NULL;
    }
    char *next = (char *)(name + 1);
    for (size_t i = 0; i < 3; i++) {
        if (lengths[i] > 0) {
            memcpy(next, *texts[i], lengths[i]);
        }
        *texts[i] = next;
        next += lengths[i] + 1;
    }
    result.definition.id = 0;
    *name = result;
    return name;
}

COLD static struct name *insert(enum name_use use, const struct key *wanted,
                                _Atomic(struct name *) *bucket, bool may_map)
{
    static const uint32_t limits[] = {ZONE_NAME_LIMIT, STATIC_ZONE_LIMIT, CHANNEL_NAME_LIMIT,
                                      COUNTER_NAME_LIMIT, LOCK_NAME_LIMIT};
    if (atomic_load_explicit(&counts[wanted->space], memory_order_relaxed) >= limits[use]) {
        problem_add(PROBLEM_NAME_LIMIT, 1);
        return &overflow_name;
    }
    sanitizer_look_away();
    struct name *name = copy(wanted, may_map);
    sanitizer_look_back();
    if (!name) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return &overflow_name;
    }
    name->next = atomic_load_explicit(bucket, memory_order_acquire);
    do {
        struct name *rival = find(name->next, wanted);
        if (rival) {
            return rival;
        }
    } while (!atomic_compare_exchange_weak_explicit(bucket, &name->next, name, memory_order_acq_rel,
                                                    memory_order_acquire));
    atomic_fetch_add_explicit(&counts[wanted->space], 1, memory_order_relaxed);
    return name;
}

_Atomic uint32_t names_unit_changes;

struct name *names_intern(enum name_use use, const struct zone_definition *wanted, bool may_map)
{
    size_t length = cut_length(wanted->name);
    if (length == 0) {
        problem_add(PROBLEM_BAD_NAME, 1);
        return &unnamed_name;
    }
    struct key key = {
        .hash = hash_text(wanted->kind == ZONE_FUNCTION ? wanted->line : 0, wanted->name, length),
        .length = (uint32_t)length,
        .space = use == NAME_CHANNEL   ? SPACE_CHANNELS
                 : use == NAME_COUNTER ? SPACE_COUNTERS
                 : use == NAME_LOCK    ? SPACE_LOCKS
                                       : SPACE_ZONES,
        .definition = wanted,
    };
    _Atomic(struct name *) *bucket = &buckets[(key.hash >> 40) % BUCKETS];
    struct name *found = find(atomic_load_explicit(bucket, memory_order_acquire), &key);
    return found ? found : insert(use, &key, bucket, may_map);
}

COLD void names_prefault(void)
{
    if (atomic_load_explicit(&spare_chunk, memory_order_relaxed)) {
        return;
    }
    struct chunk *current = atomic_load_explicit(&current_chunk, memory_order_acquire);
    struct chunk *spare = map_chunk();
    struct chunk *none = NULL;
    os_prefault(buckets, sizeof buckets);
    if (current) {
        os_prefault(current, CHUNK_BYTES);
    }
    if (!spare) {
        return;
    }
    os_prefault(spare, CHUNK_BYTES);
    if (!atomic_compare_exchange_strong_explicit(&spare_chunk, &none, spare, memory_order_release,
                                                 memory_order_relaxed)) {
        os_unmap(spare, CHUNK_BYTES);
    }
}

static void forget_session(struct name *name)
{
    name->definition.id = name->task_tally = 0;
    for (size_t i = 0; i < SLOWEST_CALLS; i++) {
        atomic_store_explicit(&name->slowest[i], 0, memory_order_relaxed);
    }
    atomic_store_explicit(&name->slow_zone, 0, memory_order_relaxed);
}

COLD void names_forget_ids(void)
{
    forget_session(&own_cost_name);
    forget_session(&overflow_name);
    forget_session(&unnamed_name);
    for (size_t i = 0; i < BUCKETS; i++) {
        struct name *name = atomic_load_explicit(&buckets[i], memory_order_acquire);
        for (; name; name = name->next) {
            forget_session(name);
        }
    }
}
