#include "client/fold/quick_functions.h"

#include "client/fold/load.h"
#include "client/fold/stack.h"
#include "client/fold/unwind.h"

/* Where the loop is, and the tables that it reads. No call in it moves them. */
struct walk {
    struct event *event;
    const struct event *end;
    struct open_call *top;
    size_t entered; /* the path of the latest entry */
    const struct chunks *sites;
    struct paths *table;
    struct path *paths;
    uint32_t *guesses;
    size_t guess_mask;
    bool is_watched;
    uint64_t edge_ticks, own_ticks;
};

/* All that decides whether `top` can have made the call that `body` enters, in one word. */
ALWAYS_INLINE uint64_t describe_call(const struct open_call *top, uint64_t body)
{
    return (top->closing - body) ^ top->scope;
}

ALWAYS_INLINE bool is_plainly_called_by(const struct open_call *top, const struct call_site *site,
                                        uint32_t frame)
{
    uint32_t flags = SITE_HINT(site, flags);
    uint32_t least = site_frame_bytes(site) & (flags - SITE_INLINED);
    return unwind_frame(top) - frame - least < FAR_BYTES && flags <= SITE_INLINED &&
           !unwind_is_out_of_scope(top->scope, site);
}

static bool is_placed(const struct call_site *site)
{
    return atomic_load_explicit(&site->is_placed, memory_order_acquire);
}

/* A site keeps one call, so that folds do not fight over it, once all is known of both its ends. */
__attribute__((noinline)) static bool is_called_by(const struct fold *fold,
                                                   const struct open_call *top, uint64_t body)
{
    struct call_site *site = call_site_at(functions_source()->sites, event_function(body));
    const struct call_site *caller = call_site_at(functions_source()->sites, top->site);
    bool keeps = SITE_HINT(site, usual_call) == 0 && is_placed(site) && is_placed(caller) &&
                 top->scope == SITE_HINT(caller, scope);
    if (top->site != NO_SITE && is_plainly_called_by(top, site, event_frame(body))) {
        if (keeps) {
            atomic_store_explicit(&site->usual_call, describe_call(top, body),
                                  memory_order_relaxed);
        }
        return true;
    }
    size_t depth = (size_t)(top - fold_stack(fold));
    return !(SITE_HINT(site, flags) & SITE_LEFT_OUT) &&
           unwind_live_depth(fold_stack(fold), depth, body) == depth;
}

/* For an entry that was not foreseen. Fills in the level. NO_PATH where it has yet to be made. */
__attribute__((noinline)) static uint32_t find_path(struct fold *fold, struct open_call *caller,
                                                    uint64_t key)
{
    struct path *from = paths_at(&fold->paths, caller->path);
    if (from->key == key) {
        caller[1].level = caller->level + 1;
        tally_recursion(&from->tally, caller[1].level);
        return caller->path;
    }
    uint32_t index = paths_find(&fold->paths, caller->path, key);
    return LIKELY(index != NO_PATH)
               ? index
               : paths_find_overflowed(&fold->paths, fold_stack(fold)->path, caller->path, key);
}

/* It may not be just as the entry led one to expect, as when the hook was jumped to. */
ALWAYS_INLINE bool is_exit_of(const struct open_call *top, uint64_t body)
{
    if (LIKELY(body == top->closing)) {
        return true;
    }
    const struct open_call *running = body & EXIT_IS_TAIL_CALL ? top - 1 : top;
    return (uint32_t)body == (uint32_t)top->closing && running->site != NO_SITE &&
           event_function(body) != TAG_AT_RETURN &&
           unwind_frame(running) - event_frame(body) < FAR_BYTES;
}

/* Programs repeat themselves: a site, after the same path, likely enters what it did before. */
ALWAYS_INLINE uint32_t *guess_for(const struct walk *walk, uint64_t body)
{
    size_t place = walk->entered * GUESSES_OF_A_PATH + event_function(body) % GUESSES_OF_A_PATH;
    return walk->guesses + (place & walk->guess_mask);
}

ALWAYS_INLINE bool is_path_of(const struct path *path, const struct open_call *caller,
                              const struct call_site *site)
{
    return LIKELY(path->key == site->key) && LIKELY(path->parent == caller->path);
}

ALWAYS_INLINE void push(struct walk *walk, const struct call_site *site, uint64_t body,
                        uint64_t started)
{
    walk->top++;
    walk->top->path = (uint32_t)walk->entered;
    walk->top->started = started;
    unwind_fill_call(walk->top, site, body);
}

/*
 * Takes the usual calls of paths that exist, while no time passes. That is nearly all on the
 * sampled clock. It calls nothing, so that what it needs stays in registers.
 */
__attribute__((noinline)) static void take_foreseen(struct walk *place, uint64_t started)
{
    struct walk walk = *place;
    for (; walk.event < walk.end - 1; event_clear(walk.event++)) {
        uint64_t body = event_read_body(walk.event);
        /* Any other kind fails the test for an exit, but for a zone's own end. */
        if (event_short_kind(body) != EVENT_ENTER) {
            if (!is_exit_of(walk.top, body) || UNLIKELY(walk.top->started != started)) {
                break;
            }
            walk.top--;
            continue;
        }
        const struct call_site *site = call_site_at(walk.sites, event_function(body));
        if (UNLIKELY(describe_call(walk.top, body) != SITE_HINT(site, usual_call))) {
            break;
        }
        uint32_t *guess = guess_for(&walk, body);
        size_t index = *guess;
        if (UNLIKELY(!is_path_of(walk.paths + index, walk.top, site))) {
            if ((index = paths_find(walk.table, walk.top->path, site->key)) == NO_PATH) {
                break;
            }
            *guess = (uint32_t)index;
        }
        paths_activate_at(walk.table, walk.paths + index, (uint32_t)index)->tally.calls++;
        walk.entered = index;
        /* Half of all calls make no other, and need no place on the stack. */
        if (event_read_body(walk.event + 1) == (body ^ site->entry_to_exit)) {
            event_clear(walk.event++);
        } else {
            walk.top[1].level = 1;
            push(&walk, site, body, started);
        }
    }
    place->event = walk.event;
    place->top = walk.top;
    place->entered = walk.entered;
}

ALWAYS_INLINE bool take_entry(struct fold *fold, struct walk *walk, uint64_t body)
{
    const struct call_site *site = call_site_at(walk->sites, event_function(body));
    if (UNLIKELY(describe_call(walk->top, body) != SITE_HINT(site, usual_call)) &&
        !is_called_by(fold, walk->top, body)) {
        return false;
    }
    uint32_t *guess = guess_for(walk, body);
    uint32_t index = *guess;
    walk->top[1].level = 1;
    if (UNLIKELY(!is_path_of(walk->paths + index, walk->top, site))) {
        if ((index = find_path(fold, walk->top, site->key)) == NO_PATH) {
            return false;
        }
        *guess = index;
    }
    paths_activate_at(&fold->paths, walk->paths + index, index)->tally.calls++;
    walk->entered = index;
    push(walk, site, body, fold->now - fold->paused_ticks);
    if (UNLIKELY(walk->is_watched)) {
        load_note_entry(fold, walk->top);
    }
    return true;
}

/* Returns false for an event that only the fold's own steps can take. */
ALWAYS_INLINE bool take_one(struct fold *fold, struct walk *walk, uint64_t latest)
{
    uint64_t body = event_read_body(walk->event);
    uint64_t ticks = event_read_stamp(walk->event);
    enum event_kind kind = event_short_kind(body);
    if (UNLIKELY(ticks > latest || (kind != EVENT_ENTER && kind != EVENT_EXIT))) {
        return false;
    }
    uint32_t running = walk->top->path;
    struct path *path = paths_activate_at(&fold->paths, walk->paths + running, running);
    ticks = larger(ticks, fold->now);
    stack_earn(fold, path, (struct gap){fold->now, ticks - fold->now, running});
    uint64_t own = smaller(ticks - fold->now, walk->edge_ticks);
    path->tally.self -= own;
    walk->own_ticks += own;
    fold->now = ticks;
    if (kind == EVENT_ENTER) {
        return take_entry(fold, walk, body);
    }
    if (!is_exit_of(walk->top, body)) {
        return false;
    }
    call_log_add(&fold->calls, stack_log_entry(fold, walk->top, ticks));
    if (walk->top->started != ticks - fold->paused_ticks) {
        stack_measure(fold, walk->top, &path->tally, ticks);
    }
    if (UNLIKELY(walk->is_watched) && walk->top->site != NO_SITE) {
        load_note_exit(fold, walk->top);
    }
    walk->top--;
    return true;
}

static bool takes_no_time(const struct event *first, const struct event *last, uint64_t now)
{
    return event_is_timed(event_read_body(first)) && event_is_timed(event_read_body(last)) &&
           event_read_stamp(first) == event_read_stamp(last) && event_read_stamp(last) <= now;
}

void fold_quick_functions(struct fold *fold, struct event *event, size_t count, uint64_t latest)
{
    if (fold_depth(fold) + count >= STACK_LIMIT ||
        !buffer_reserve(&fold->stack, count * sizeof(struct open_call))) {
        return;
    }
    struct walk walk = {.event = event,
                        .end = event + count,
                        .top = fold_innermost(fold),
                        .entered = fold->paths.last_entered,
                        .sites = functions_source()->sites,
                        .table = &fold->paths,
                        .paths = paths_at(&fold->paths, 0),
                        .guesses = paths_guesses(&fold->paths),
                        .guess_mask = paths_guess_count(fold->paths.bucket_mask) - 1,
                        .is_watched = load_is_watched(),
                        .edge_ticks =
                            atomic_load_explicit(&function_edge_ticks, memory_order_relaxed)};
    for (bool is_timeless = !walk.is_watched && takes_no_time(event, walk.end - 1, fold->now);;
         event_clear(walk.event++)) {
        if (is_timeless) {
            /* A copy, as the original would leave the registers if its address were taken. */
            struct walk further = walk;
            take_foreseen(&further, fold->now - fold->paused_ticks);
            walk.event = further.event;
            walk.top = further.top;
            walk.entered = further.entered;
        }
        if (walk.event == walk.end || !take_one(fold, &walk, latest)) {
            break;
        }
    }
    fold->paths.last_entered = (uint32_t)walk.entered;
    fold->stack.size = (size_t)(walk.top + 1 - fold_stack(fold)) * sizeof *walk.top;
    fold->tail += (size_t)(walk.event - event);
    load_add_events((size_t)(walk.event - event));
    if (walk.own_ticks > 0) {
        uint32_t own = paths_own_cost(&fold->paths, fold_stack(fold)->path);
        paths_activate(&fold->paths, own)->tally.self += walk.own_ticks;
    }
}
