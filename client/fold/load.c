#include "client/fold/load.h"

static struct call_site *site_at(uint32_t number)
{
    return call_site_at(functions_source()->sites, number);
}

/* A call that began too early may be inside functions that were off then, and so are not seen. */
static bool is_being_opened(const struct fold *fold, const struct open_call *call)
{
    const struct switching *switching = functions_source()->switching;
    uint64_t hash = atomic_load_explicit(&switching->opened_hash, memory_order_relaxed);
    uint64_t from = atomic_load_explicit(&switching->opened_from_ticks, memory_order_relaxed);
    if (hash == 0 || call->started + fold->paused_ticks < from) {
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

void load_note_entry(const struct fold *fold, const struct open_call *call)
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
