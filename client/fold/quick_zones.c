#include "client/fold/quick_zones.h"

#include "client/fold/ring.h"
#include "client/fold/stack.h"

static inline bool ends(const struct fold *fold, const struct open_call *top, uint64_t body)
{
    return LIKELY(body == top->closing) ||
           (body == event_body(EVENT_END, 0) && top != fold_stack(fold));
}

/* Counts the call and gives its level, or 0 where it is not a zone that calls itself. */
__attribute__((noinline)) static uint32_t recurse(struct fold *fold, const struct open_call *caller,
                                                  uint64_t key)
{
    struct path *path = paths_at(&fold->paths, caller->path);
    if (path->key != key || caller == fold_stack(fold)) {
        return 0;
    }
    tally_recursion(&path->tally, caller->level + 1);
    return caller->level + 1;
}

void fold_quick_zones(struct fold *fold, struct event *event, size_t count, uint64_t latest)
{
    if (!fold->calls.has_zones ||
        !buffer_reserve(&fold->calls.entries, count * sizeof(struct log_entry))) {
        return;
    }
    /* All in locals, as the compiler must assume that any store changes what `fold` holds. */
    const struct event *const first = event, *const end = event + count;
    const struct paths table = fold->paths;
    struct open_call *top = fold_innermost(fold);
    const struct open_call *const last = stack_last_with_room(fold, count);
    struct path *running = paths_activate(&fold->paths, top->path);
    /* With a slot's address added, it is the event that would end a zone begun in that slot. */
    const uint64_t closing = event_leave(ring_token(fold->tail)) - (uintptr_t)first;
    uint64_t now = fold->now;
    struct log_entry *logged = (void *)(fold->calls.entries.data + fold->calls.entries.size);

    for (; event < end; event_clear(event++)) {
        uint64_t body = event_read_body(event);
        uint64_t ticks = larger(event_read_stamp(event), now);
        if (UNLIKELY(ticks > latest)) {
            break;
        }
        if (event_short_kind(body) == EVENT_BEGIN) {
            uint32_t index = paths_find(&table, top->path, body - EVENT_BEGIN);
            uint32_t level = 1;
            if (UNLIKELY(top == last)) {
                break;
            }
            if (UNLIKELY(index == NO_PATH)) {
                index = top->path;
                if ((level = recurse(fold, top, body - EVENT_BEGIN)) == 0) {
                    break;
                }
            }
            cpu_expect_write_ahead(event);
            stack_earn(fold, running, (struct gap){now, ticks - now, top->path});
            top++;
            top->closing = closing + (uintptr_t)event;
            top->started = ticks - fold->paused_ticks;
            top->path = index;
            top->level = level;
            top->site = NO_SITE;
            running = paths_activate_at(&fold->paths, paths_at(&table, index), index);
            running->tally.calls++;
        } else if (ends(fold, top, body) && LIKELY(top->site == NO_SITE)) {
            stack_earn(fold, running, (struct gap){now, ticks - now, top->path});
            *logged++ = stack_log_entry(fold, top, ticks);
            stack_measure(fold, top, &running->tally, ticks);
            top--;
            running = paths_activate_at(&fold->paths, paths_at(&table, top->path), top->path);
        } else {
            break;
        }
        now = ticks;
    }
    fold->tail += (size_t)(event - first);
    fold->now = now;
    fold->calls.entries.size = (size_t)((char *)logged - fold->calls.entries.data);
    fold->stack.size = (size_t)(top + 1 - fold_stack(fold)) * sizeof *top;
}
