#include "client/auto/call_sites.h"

#include "client/symbols/modules.h"

#include <errno.h>

enum { KEPT_FOR_FUNCTIONS = 1 << 16, BUCKETS = 1 << 14 };

#define ORIGIN_SHAPE ((struct chunk_shape){SITE_SHAPE.items, sizeof(struct site_origin)})

struct chunks sites;
static struct chunks origins;
_Atomic uint64_t site_cache[1 << CACHE_BITS];
_Atomic uint32_t exit_doubts = DOUBT_NOT_RUNNING;

/* Each is stored with release order and loaded with acquire, which publishes its chain. */
static _Atomic uint32_t buckets[BUCKETS];
static _Atomic uint32_t end = FIRST_SITE; /* raised with release order once a site has memory */

static _Atomic uint32_t version; /* how often the cache was cleared */

struct site_origin *sites_origin(uint32_t number)
{
    return chunks_item(&origins, ORIGIN_SHAPE, number);
}

uint32_t sites_end(void)
{
    return atomic_load_explicit(&end, memory_order_acquire);
}

static uint32_t take_number(uint32_t limit)
{
    uint32_t number = sites_end();
    do {
        if (number >= limit || !chunks_reserve(&sites, SITE_SHAPE, number) ||
            !chunks_reserve(&origins, ORIGIN_SHAPE, number)) {
            return NO_SITE;
        }
    } while (!atomic_compare_exchange_weak_explicit(&end, &number, number + 1, memory_order_acq_rel,
                                                    memory_order_acquire));
    return number;
}

/* Another library may since have been loaded at the same address. */
static bool is_stale(uint32_t module)
{
    return module != NO_MODULE &&
           !atomic_load_explicit(&modules_at(module)->loaded, memory_order_relaxed);
}

static uint32_t find(uint32_t number, struct site_key key)
{
    for (; number != NO_SITE; number = sites_origin(number)->next_in_bucket) {
        const struct site_origin *origin = sites_origin(number);
        if (origin->key.function == key.function && origin->key.hook_return == key.hook_return &&
            origin->key.function_return == key.function_return && !is_stale(origin->module) &&
            !is_stale(origin->caller_module)) {
            break;
        }
    }
    return number;
}

/* The first function on a fiber's stack may have anything for a return address. */
static bool is_handler(struct site_key key, uint32_t caller_module)
{
    return key.function_return &&
           (caller_module != NO_MODULE || os_is_readable(key.function_return)) &&
           cpu_returns_from_signal(key.function_return);
}

static void fill(uint32_t number, struct site_key key, uint32_t function)
{
    struct site_origin *origin = sites_origin(number);
    struct call_site *site = sites_at(number);
    origin->key = key;
    site->function_return = key.function_return;
    origin->module = modules_find(key.hook_return ? key.hook_return : key.function);
    site->key = (uint32_t)function_key(function);
    uint32_t tag = key.is_at_return ? TAG_AT_RETURN : function_exit_tag(key.function);
    site->entry_to_exit = (uint32_t)(event_body(EVENT_ENTER, number) ^ event_body(EVENT_EXIT, tag));
    if (key.hook_return) {
        origin->caller_module = modules_find(key.function_return);
        atomic_store_explicit(&site->flags,
                              is_handler(key, origin->caller_module) ? SITE_HANDLER : 0,
                              memory_order_relaxed);
    }
    if (key.is_at_return) {
        /* Nothing inlined calls these hooks, so all is known without debug information. */
        atomic_store_explicit(&site->frame_bytes, sizeof(void *), memory_order_relaxed);
        atomic_store_explicit(&site->scope, function << SCOPE_SHIFT, memory_order_relaxed);
        atomic_store_explicit(&site->is_placed, true, memory_order_release);
    }
    atomic_store_explicit(&origin->filled, true, memory_order_release);
}

static _Atomic uint32_t *bucket_of(struct site_key key)
{
    return &buckets[(site_hash(key) >> CACHE_BITS) % BUCKETS];
}

uint32_t sites_find(struct site_key key)
{
    return find(atomic_load_explicit(bucket_of(key), memory_order_acquire), key);
}

/* `function` is NO_SITE where the key is a function's own. */
static uint32_t find_or_add(struct site_key key, uint32_t function)
{
    _Atomic uint32_t *bucket = bucket_of(key);
    uint32_t first = atomic_load_explicit(bucket, memory_order_acquire);
    uint32_t found = find(first, key);
    if (found != NO_SITE) {
        return found;
    }
    uint32_t number = take_number(SITE_LIMIT - (function ? KEPT_FOR_FUNCTIONS : 0));
    if (number == NO_SITE) {
        return NO_SITE;
    }
    fill(number, key, function ? function : number);
    do {
        sites_origin(number)->next_in_bucket = first;
        found = find(first, key);
    } while (found == NO_SITE &&
             !atomic_compare_exchange_weak_explicit(bucket, &first, number, memory_order_acq_rel,
                                                    memory_order_acquire));
    return found != NO_SITE ? found : number;
}

uint32_t sites_number(struct site_key key, const struct hook_services *services)
{
    int saved_errno = errno;
    if (key.hook_return) {
        /* First, as the resolver may look for the function in it. */
        atomic_store_explicit(&modules_at(modules_find(key.hook_return))->has_hooks, true,
                              memory_order_relaxed);
    }
    uint32_t function =
        find_or_add((struct site_key){key.function, .is_at_return = key.is_at_return}, NO_SITE);
    if (function == NO_SITE) {
        services->add_problem(PROBLEM_SITE_LIMIT, 1);
    }
    uint32_t site = function && key.hook_return ? find_or_add(key, function) : NO_SITE;
    errno = saved_errno;
    return site != NO_SITE ? site : function;
}

/* Sequentially consistent: either the hook sees the new version, or the clearing sees its word. */
uint32_t sites_version(void)
{
    return atomic_load(&version);
}

void sites_remember(uint64_t hash, uint64_t value, uint32_t seen_version)
{
    _Atomic uint64_t *word = site_cache_word(hash);
    if (atomic_load_explicit(word, memory_order_relaxed) != (hash ^ value)) {
        atomic_store(word, hash ^ value);
        if (sites_version() != seen_version) {
            atomic_store_explicit(word, 0, memory_order_relaxed);
        }
    }
}

void sites_forget(struct site_key key)
{
    atomic_store_explicit(site_cache_word(site_hash(key)), 0, memory_order_release);
}

void sites_clear_cache(void)
{
    atomic_fetch_add(&version, 1);
    for (size_t i = 0; i < sizeof site_cache / sizeof *site_cache; i++) {
        if (atomic_load(&site_cache[i])) {
            atomic_store_explicit(&site_cache[i], 0, memory_order_relaxed);
        }
    }
}
