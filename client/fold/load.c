#include "client/fold/load.h"

/*
 * What a sample costs where all that it touches has left the caches since the last, on the thread
 * and in the worker, and after how long that is so. Otherwise the price of its call covers it.
 */
enum { COLD_SAMPLE_NS = 800, COLD_AFTER_NS = 10000000 };

static void add_samples(const struct paths *paths, uint64_t since_ns, bool is_frame)
{
    if (!functions_switching()) {
        return;
    }
    uint64_t count = 0;
    for (size_t i = 0; i < COUNT(uint32_t, paths->active); i++) {
        const struct path *path = paths_at(paths, ITEMS(uint32_t, paths->active)[i]);
        count += key_is_function(path->key) & (path->tally.calls > 0);
    }
    struct switching *switching = functions_source()->switching;
    atomic_fetch_add_explicit(&switching->samples, is_frame ? count : 0, memory_order_relaxed);
    atomic_fetch_add_explicit(&switching->samples_ns,
                              count * COLD_SAMPLE_NS * smaller(since_ns, COLD_AFTER_NS) /
                                  COLD_AFTER_NS,
                              memory_order_relaxed);
}

void load_add_frame(const struct fold *fold, uint64_t start)
{
    double ns_per_tick = atomic_load_explicit(&fold->marks->ns_per_tick, memory_order_relaxed);
    double length_ns = (double)(int64_t)(fold->now - start) * ns_per_tick;
    add_samples(&fold->paths, (uint64_t)(int64_t)length_ns, true);
}

void load_add_running_frame(const struct fold *fold)
{
    add_samples(&fold->paths, COLD_AFTER_NS, false);
}

static struct call_site *site_at(uint32_t number)
{
    return call_site_at(functions_source()->sites, number);
}

/*
 * A call that began too early may be inside functions that were off then, and so are not seen. Its
 * start is on the clock that pauses stop, so it is compared with the first entry after the switch.
 */
static bool is_being_opened(struct fold *fold, const struct open_call *call)
{
    const struct switching *switching = functions_source()->switching;
    uint64_t hash = atomic_load_explicit(&switching->opened_hash, memory_order_relaxed);
    uint64_t from = atomic_load_explicit(&switching->opened_from_ticks, memory_order_relaxed);
    if (hash == 0 || fold->now < from) {
        return false;
    }
    if (fold->opening.from_ticks != from) {
        fold->opening.from_ticks = from;
        fold->opening.first_started = from ? fold->now - fold->paused_ticks : 0;
    }
    if (call->started < fold->opening.first_started) {
        return false;
    }
    if (call->site != NO_SITE) {
        return SITE_HINT(site_at(site_function(site_at(call->site))), is_being_opened);
    }
    return hash ==
           switching_hash(call == fold_stack(fold)
                              ? OUTSIDE_NAME
                              : name_at(paths_at(&fold->paths, call->path)->key)->definition.name);
}

void load_note_entry(struct fold *fold, const struct open_call *call)
{
    struct call_site *site = site_at(call->site);
    atomic_store_explicit(&site->calls, SITE_HINT(site, calls) + 1, memory_order_relaxed);
    if (paths_at(&fold->paths, call->path)->tally.calls == 1) {
        atomic_store_explicit(&site->samples, SITE_HINT(site, samples) + 1, memory_order_relaxed);
    }
    if (!SITE_HINT(site, is_called_by_opened) && is_being_opened(fold, call - 1)) {
        atomic_store_explicit(&site->is_called_by_opened, true, memory_order_relaxed);
    }
}

void load_note_exit(const struct fold *fold, const struct open_call *call)
{
    struct call_site *site = site_at(call->site);
    uint64_t length = fold->now - fold->paused_ticks - call->started;
    atomic_store_explicit(&site->ticks, SITE_HINT(site, ticks) + length, memory_order_relaxed);
}
