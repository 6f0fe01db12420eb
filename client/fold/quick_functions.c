#include "client/fold/quick_functions.h"

#include "client/fold/stack.h"
#include "client/fold/unwind.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define INLINE __attribute__((always_inline)) static inline

/* What is left of an event's word without an entry's tag and kind: of an entry, its payload. */
#define EXIT_WORD event_body(EVENT_EXIT - EVENT_ENTER, 0)

/* What the loop only reads. */
struct run {
    const struct event *end;
    const struct site *sites;
    const struct open_call *last;
    struct paths table; /* a copy, which no store to a path can change */
    uint64_t enter_bits;
    uint64_t latest;
    uint32_t overflow; /* or NO_PATH, which is no function's parent */
    bool is_full;
};

INLINE uint64_t word_of(const struct run *run, const struct event *event)
{
    return atomic_load_explicit(&event->word, memory_order_acquire) - run->enter_bits;
}

INLINE uint64_t stamp_of(const struct event *event)
{
    return atomic_load_explicit(&event->stamp, memory_order_relaxed);
}

INLINE bool is_plainly_called_by(const struct open_call *top, const struct site *site,
                                 uint32_t frame)
{
    uint32_t flags = SITE_HINT(site, flags);
    uint32_t least = SITE_HINT(site, frame_bytes) & (flags - SITE_INLINED);
    return top->frame - frame - least < FAR_BYTES && flags <= SITE_INLINED &&
           !unwind_is_out_of_scope(top->function.scope, site);
}

__attribute__((noinline, cold)) static bool
is_called_by(const struct fold *fold, const struct open_call *top, uint64_t payload)
{
    const struct site *site = functions_source()->sites + payload_site(payload);
    size_t depth = (size_t)(top - fold_stack(fold));
    return !(SITE_HINT(site, flags) & SITE_LEFT_OUT) &&
           unwind_live_depth(fold_stack(fold), depth, payload) == depth;
}

INLINE struct path *activate(struct fold *fold, const struct run *run, uint32_t index)
{
    struct path *path = paths_at(&run->table, index);
    return LIKELY(path->active) ? path : paths_activate(&fold->paths, index);
}

/* Fills in the path and level of the call after `caller`. False where the path has yet to be made.
 */
INLINE bool find_path(struct fold *fold, const struct run *run, struct open_call *caller,
                      uint64_t key)
{
    struct open_call *call = caller + 1;
    const struct path *from = paths_at(&run->table, caller->path);
    if (!LIKELY(from->key != key)) {
        call->path = caller->path;
        call->level = caller->level + 1;
        tally_recursion(&activate(fold, run, caller->path)->tally, call->level);
        return true;
    }
    uint32_t index = paths_find(&run->table, caller->path, key);
    if (!LIKELY(index != NO_PATH)) {
        bool overflows = run->is_full || from->depth >= PATH_DEPTH_LIMIT;
        index = overflows ? paths_find(&run->table, run->overflow, key) : NO_PATH;
    }
    call->path = index;
    call->level = 1;
    return index != NO_PATH;
}

INLINE bool is_exit_of(const struct open_call *top, uint64_t word)
{
    const struct open_call *running = word & EXIT_IS_TAIL_CALL ? top - 1 : top;
    return (word & ~(PAYLOAD_MASK ^ (SITE_LIMIT - 1))) == (EXIT_WORD | top->function.exit_tag) &&
           top->site != NO_SITE && running->frame - payload_frame(word) < FAR_BYTES;
}

/* Returns the first event that it has not taken. */
INLINE const struct event *take(struct fold *fold, const struct run *run, const struct event *event)
{
    struct open_call *top = fold_stack(fold) + fold_depth(fold);
    uint64_t started = fold->now - fold->paused_ticks;
    /*
     * Calls are counted afterwards. Where loads may not pass a store whose address is unknown, as
     * in many virtual machines, counting each at once would keep the look-ups from overlapping.
     */
    uint32_t called[RUN_EVENTS];
    uint32_t *called_end = called;
    for (; event < run->end; event++) {
        uint64_t word = word_of(run, event);
        uint64_t ticks = stamp_of(event);
        /* On the sampled clock, time stands still for thousands of events. */
        if (!LIKELY(ticks <= fold->now)) {
            if (ticks > run->latest || word >= 2 * EXIT_WORD) {
                break;
            }
            activate(fold, run, top->path)->tally.self += ticks - fold->now;
            started += ticks - fold->now;
            fold->now = ticks;
        }
        if (word >= EXIT_WORD) {
            if (!LIKELY(is_exit_of(top, word))) {
                break;
            }
            if (!LIKELY(started == top->started)) {
                stack_measure(fold, top, &activate(fold, run, top->path)->tally, fold->now);
            }
            top--;
            continue;
        }
        const struct site *site = run->sites + payload_site(word);
        if (!LIKELY(top != run->last) ||
            (!LIKELY(is_plainly_called_by(top, site, payload_frame(word))) &&
             !is_called_by(fold, top, word)) ||
            !LIKELY(find_path(fold, run, top, function_key(site->function)))) {
            break;
        }
        top++;
        *called_end++ = top->path;
        top->started = started;
        unwind_fill_call(top, site, word);
    }
    for (const uint32_t *index = called; index < called_end; index++) {
        activate(fold, run, *index)->tally.calls++;
    }
    fold->stack.size = (size_t)(top + 1 - fold_stack(fold)) * sizeof *top;
    return event;
}

void fold_quick_functions(struct fold *fold, const struct event *event, size_t count,
                          uint64_t latest)
{
    uint32_t overflow = paths_find(&fold->paths, fold_stack(fold)->path, (uintptr_t)&overflow_name);
    const struct run run = {
        .end = event + count,
        .sites = functions_source()->sites,
        .last = stack_last_with_room(fold, count),
        .table = fold->paths,
        .enter_bits = event_tag(fold->tail) | event_body(EVENT_ENTER, 0),
        .latest = latest,
        .overflow = overflow,
        .is_full = paths_are_full(),
    };
    fold->tail += (size_t)(take(fold, &run, event) - event);
}
