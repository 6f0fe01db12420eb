#include "client/auto/sites.h"

#include "client/auto/modules.h"

#include <errno.h>

enum { KEPT_FOR_FUNCTIONS = 1 << 16 };

struct site sites[SITE_LIMIT];
struct site_origin site_origins[SITE_LIMIT];
_Atomic uint64_t site_cache[1 << CACHE_BITS];
_Atomic uint32_t exit_doubts = DOUBT_NOT_RUNNING;

/* Each is stored with release order and loaded with acquire, which publishes its chain. */
static _Atomic uint32_t buckets[1 << CACHE_BITS];
static _Atomic uint32_t made; /* relaxed */

uint32_t sites_end(void)
{
    uint32_t end = FIRST_SITE + atomic_load_explicit(&made, memory_order_relaxed);
    return end < SITE_LIMIT ? end : SITE_LIMIT;
}

/* Another library may since have been loaded at the same address. */
static bool is_stale(uint32_t module)
{
    return module != NO_MODULE &&
           !atomic_load_explicit(&modules_at(module)->loaded, memory_order_relaxed);
}

static uint32_t find(uint32_t number, struct site_key key)
{
    for (; number != NO_SITE; number = site_origins[number].next_in_bucket) {
        const struct site_origin *origin = &site_origins[number];
        if (origin->key.function == key.function && origin->key.hook_return == key.hook_return &&
            origin->key.function_return == key.function_return && !is_stale(origin->module) &&
            !is_stale(origin->caller_module)) {
            break;
        }
    }
    return number;
}

static void fill(uint32_t number, struct site_key key, uint32_t function)
{
    int saved_errno = errno;
    struct site_origin *origin = &site_origins[number];
    struct site *site = &sites[number];
    origin->key = key;
    origin->module = modules_find(key.hook_return ? key.hook_return : key.function);
    site->key = (uint32_t)function_key(function);
    site->entry_to_exit = (uint32_t)(event_body(EVENT_ENTER, number) ^
                                     event_body(EVENT_EXIT, function_exit_tag(key.function)));
    if (key.hook_return) {
        origin->caller_module = modules_find(key.function_return);
        atomic_store_explicit(&modules_at(origin->module)->has_hooks, true, memory_order_relaxed);
        bool is_handler = key.function_return && cpu_returns_from_signal(key.function_return);
        atomic_store_explicit(&site->flags, is_handler ? SITE_HANDLER : 0, memory_order_relaxed);
    }
    atomic_store_explicit(&origin->filled, true, memory_order_release);
    errno = saved_errno;
}

/* `function` is NO_SITE where the key is a function's own. */
static uint32_t find_or_add(struct site_key key, uint32_t function)
{
    _Atomic uint32_t *bucket = &buckets[(site_hash(key) >> CACHE_BITS) % (1 << CACHE_BITS)];
    uint32_t first = atomic_load_explicit(bucket, memory_order_acquire);
    uint32_t found = find(first, key);
    if (found != NO_SITE || sites_end() >= SITE_LIMIT - (function ? KEPT_FOR_FUNCTIONS : 0)) {
        return found;
    }
    uint32_t number = FIRST_SITE + atomic_fetch_add_explicit(&made, 1, memory_order_relaxed);
    if (number >= SITE_LIMIT) {
        return NO_SITE;
    }
    fill(number, key, function ? function : number);
    do {
        site_origins[number].next_in_bucket = first;
        found = find(first, key);
    } while (found == NO_SITE &&
             !atomic_compare_exchange_weak_explicit(bucket, &first, number, memory_order_acq_rel,
                                                    memory_order_acquire));
    return found != NO_SITE ? found : number;
}

uint32_t sites_number(struct site_key key, const struct hook_services *services)
{
    uint32_t function = find_or_add((struct site_key){.function = key.function}, NO_SITE);
    if (function == NO_SITE) {
        services->add_problem(PROBLEM_SITE_LIMIT, 1);
    }
    uint32_t site = function && key.hook_return ? find_or_add(key, function) : NO_SITE;
    return site != NO_SITE ? site : function;
}

void sites_forget(struct site_key key)
{
    atomic_store_explicit(site_cache_word(site_hash(key)), 0, memory_order_release);
}

void sites_clear_cache(void)
{
    for (size_t i = 0; i < sizeof site_cache / sizeof *site_cache; i++) {
        if (atomic_load_explicit(&site_cache[i], memory_order_relaxed)) {
            atomic_store_explicit(&site_cache[i], 0, memory_order_relaxed);
        }
    }
}
