#include "client/auto/quick_functions.h"

#include "client/auto/sites.h"
#include "client/auto/unwind.h"
#include "client/fold/stack.h"

ALWAYS_INLINE bool is_plainly_called_by(const struct open_call *top, const struct site *site,
                                        uint32_t frame)
{
    uint32_t flags = SITE_HINT(site, flags);
    uint32_t least = SITE_HINT(site, frame_bytes) & (flags - SITE_INLINED);
    return unwind_frame(top) - frame - least < FAR_BYTES && flags <= SITE_INLINED &&
           !unwind_is_out_of_scope(top->scope, site);
}

__attribute__((noinline, cold)) static bool is_called_by(const struct fold *fold,
                                                         const struct open_call *top, uint64_t body)
{
    const struct site *site = sites + event_function(body);
    size_t depth = (size_t)(top - fold_stack(fold));
    return !(SITE_HINT(site, flags) & SITE_LEFT_OUT) &&
           unwind_live_depth(fold_stack(fold), depth, body) == depth;
}

/* NO_PATH where it has yet to be made. */
ALWAYS_INLINE uint32_t find_path(const struct fold *fold, uint32_t caller, uint64_t key)
{
    uint32_t index = paths_find(&fold->paths, caller, key);
    return LIKELY(index != NO_PATH)
               ? index
               : paths_find_overflowed(&fold->paths, fold_stack(fold)->path, caller, key);
}

/* For an exit that is not just as its entry led one to expect, as when the hook was jumped to. */
ALWAYS_INLINE bool is_exit_of(const struct open_call *top, uint64_t body)
{
    const struct open_call *running = body & EXIT_IS_TAIL_CALL ? top - 1 : top;
    return (uint32_t)body == (uint32_t)top->closing && running->site != NO_SITE &&
           unwind_frame(running) - event_frame(body) < FAR_BYTES;
}

void quick_functions_fold(struct fold *fold, const struct event *event, size_t count,
                          uint64_t latest)
{
    const struct event *const first = event, *const end = event + count;
    struct open_call *top = fold_stack(fold) + fold_depth(fold);
    const struct open_call *const last = stack_last_with_room(fold, count);
    struct path *const paths = paths_at(&fold->paths, 0);
    struct path *entered = paths + fold->paths.last_entered;
    uint64_t started = fold->now - fold->paused_ticks;
    for (; event < end; event++) {
        uint64_t body = event_read_body(event);
        uint64_t ticks = event_read_stamp(event);
        /* On the sampled clock, time stands still for thousands of events. */
        if (!LIKELY(ticks <= fold->now)) {
            if (ticks > latest || (body & KIND_MASK) - EVENT_ENTER > EVENT_EXIT - EVENT_ENTER) {
                break;
            }
            paths_activate(&fold->paths, top->path)->tally.self += ticks - fold->now;
            started += ticks - fold->now;
            fold->now = ticks;
        }
        if (event_kind_of(body) != EVENT_ENTER) {
            if (!LIKELY(body == top->closing) && !is_exit_of(top, body)) {
                break;
            }
            if (!LIKELY(started == top->started)) {
                stack_measure(fold, top, &paths_activate(&fold->paths, top->path)->tally,
                              fold->now);
            }
            top--;
            continue;
        }
        cpu_expect_write_ahead(event);
        const struct site *site = sites + event_function(body);
        if (!LIKELY(top != last) || (!LIKELY(is_plainly_called_by(top, site, event_frame(body))) &&
                                     !is_called_by(fold, top, body))) {
            break;
        }
        uint64_t key = function_key(site->function);
        uint32_t index = entered->tally.successor;
        struct path *path = paths + index;
        top[1].level = 1;
        if (!LIKELY(path->key == key && path->parent == top->path)) {
            if (paths[top->path].key == key) {
                index = top->path;
                top[1].level = top->level + 1;
                tally_recursion(&paths[index].tally, top[1].level);
            } else if ((index = find_path(fold, top->path, key)) == NO_PATH) {
                break;
            }
            path = paths + index;
            entered->tally.successor = index;
        }
        entered = path;
        paths_activate_at(&fold->paths, path, index)->tally.calls++;
        top++;
        top->path = index;
        top->started = started;
        unwind_fill_call(top, site, body);
    }
    fold->paths.last_entered = (uint32_t)(entered - paths);
    fold->stack.size = (size_t)(top + 1 - fold_stack(fold)) * sizeof *top;
    fold->tail += (size_t)(event - first);
}
