#include "client/fold/quick_functions.h"

#include "client/fold/stack.h"
#include "client/fold/unwind.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

static inline bool is_called_by_top(const struct fold *fold, const struct open_call *top,
                                    const struct site *sites, uint64_t payload)
{
    const struct site *site = sites + payload_site(payload);
    uint32_t flags = SITE_HINT(site, flags);
    uint32_t least = flags & SITE_INLINED ? 0 : SITE_HINT(site, frame_bytes);
    if (LIKELY(top->frame - payload_frame(payload) - least < FAR_BYTES && flags <= SITE_INLINED &&
               !unwind_is_out_of_scope(sites + top->site, site))) {
        return true;
    }
    size_t depth = (size_t)(top - fold_stack(fold));
    return !(flags & SITE_LEFT_OUT) && unwind_live_depth(fold_stack(fold), depth, payload) == depth;
}

/* Counts the call, and fills in its path and level. False where the path has yet to be made. */
static inline bool count_call(struct paths *paths, const struct open_call *caller,
                              struct open_call *call, uint64_t key, uint32_t overflow)
{
    struct path *from = paths_at(paths, caller->path);
    if (from->key == key) {
        call->path = caller->path;
        call->level = caller->level + 1;
        struct tally *tally = &paths_activate(paths, call->path)->tally;
        tally->calls++;
        tally_recursion(tally, call->level);
        return true;
    }
    bool is_deepest = from->depth >= PATH_DEPTH_LIMIT;
    uint32_t index = paths_find(paths, is_deepest ? overflow : caller->path, key);
    if (!LIKELY(index != NO_PATH)) {
        index = paths_are_full() ? paths_find(paths, overflow, key) : NO_PATH;
        if (index == NO_PATH) {
            return false;
        }
    }
    call->path = index;
    call->level = 1;
    paths_activate(paths, index)->tally.calls++;
    return true;
}

static inline bool is_exit_of_top(const struct open_call *top, const struct site *sites,
                                  uint64_t payload)
{
    const struct open_call *running = top - (payload & EXIT_IS_TAIL_CALL ? 1 : 0);
    return sites[top->site].function == payload_site(payload) &&
           running->frame - payload_frame(payload) < FAR_BYTES;
}

void fold_quick_functions(struct fold *fold, const struct event *event, size_t count,
                          uint64_t latest)
{
    struct open_call *top = fold_stack(fold) + fold_depth(fold);
    struct open_call *const last = stack_last_with_room(fold, count);
    const struct site *const sites = functions_source()->sites;
    const uint64_t enter_bits = event_tag(fold->tail) | event_body(EVENT_ENTER, 0);
    const uint32_t overflow =
        paths_find(&fold->paths, fold_stack(fold)->path, (uintptr_t)&overflow_name);
    const struct event *const first = event;
    const struct event *const end = event + count;
    uint64_t now = fold->now;

    for (; event < end; event++) {
        /* An entry leaves just its payload here, and an exit a 1 above that. */
        uint64_t word = atomic_load_explicit(&event->word, memory_order_acquire) - enter_bits;
        uint64_t ticks = atomic_load_explicit(&event->stamp, memory_order_relaxed);
        if (word >> PAYLOAD_BITS > EVENT_EXIT - EVENT_ENTER) {
            break;
        }
        /* On the sampled clock, time stands still for thousands of events. */
        if (ticks > now) {
            if (ticks > latest) {
                break;
            }
            paths_activate(&fold->paths, top->path)->tally.self += ticks - now;
            now = ticks;
        }
        uint64_t started = now - fold->paused_ticks;
        if (word <= PAYLOAD_MASK) {
            uint64_t key = function_key(sites[payload_site(word)].function);
            if (!LIKELY(top != last && is_called_by_top(fold, top, sites, word) &&
                        count_call(&fold->paths, top, top + 1, key, overflow))) {
                break;
            }
            top++;
            top->token = (fold->tail + (size_t)(event - first)) & PAYLOAD_MASK;
            top->started = started;
            top->site = payload_site(word);
            top->frame = payload_frame(word);
        } else {
            if (!LIKELY(is_exit_of_top(top, sites, word))) {
                break;
            }
            if (started != top->started) {
                stack_measure(fold, top, &paths_activate(&fold->paths, top->path)->tally, now);
            }
            top--;
        }
    }
    fold->tail += (size_t)(event - first);
    fold->now = now;
    fold->stack.size = (size_t)(top + 1 - fold_stack(fold)) * sizeof *top;
}
