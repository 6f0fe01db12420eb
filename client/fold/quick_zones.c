#include "client/fold/quick_zones.h"

#include "client/fold/ring.h"
#include "client/fold/stack.h"

/* A local, as the compiler must assume that any store changes what `fold` holds. */
struct walk {
    struct event *event;
    uint64_t now, latest;
    uint64_t plain_gap; /* the longest that needs no note */
    struct open_call *top;
    struct open_call *oldest; /* the calls above it began in this run */
    struct path *running;
    struct log_entry *logged;
};

/* Gives the time up to the event's stamp to the running path. False where that is too late. */
ALWAYS_INLINE bool pass_time(struct fold *fold, struct walk *walk, uint32_t path)
{
    uint64_t ticks = event_read_stamp(walk->event);
    if (UNLIKELY(ticks > walk->latest)) {
        return false;
    }
    if (UNLIKELY(ticks - walk->now > walk->plain_gap)) {
        if (ticks < walk->now) {
            return true;
        }
        stalls_note_gap(&fold->stalls, (struct gap){walk->now, ticks - walk->now, path});
    }
    walk->running->tally.self += ticks - walk->now;
    walk->now = ticks;
    return true;
}

ALWAYS_INLINE bool is_end_of(uint64_t body, uint64_t closing)
{
    return LIKELY(body == closing) || body == event_body(EVENT_END, 0);
}

/* `caller` is the open call that it returns to. */
ALWAYS_INLINE void end_call(struct fold *fold, struct walk *walk, struct log_entry call,
                            const struct open_call *caller)
{
    struct tally *tally = &walk->running->tally;
    call.length = walk->now - fold->paused_ticks - call.start;
    *walk->logged++ = call;
    tally->longest = larger(tally->longest, call.length & -(uint64_t)(call.level == 1));
    if (UNLIKELY(call.length >= fold->extras.shortest_span)) {
        uint64_t start = larger(walk->now - call.length, fold->span_start);
        extras_add_span(&fold->extras, (struct kept_span){start, walk->now - start, call.path,
                                                          stack_depth_of(fold, caller + 1)});
    }
    event_clear(walk->event++);
}

/* Takes the begin of a call of that path, and its end too if that is next. */
ALWAYS_INLINE void begin_call(struct fold *fold, struct walk *walk, struct path *path,
                              struct open_call call)
{
    struct path *calling = walk->running;
    cpu_expect_write_ahead(walk->event);
    event_clear(walk->event++);
    walk->running = paths_activate_at(&fold->paths, path, call.path);
    path->tally.calls++;
    /* Most calls make no other, and need no place on the stack. */
    if (is_end_of(event_read_body(walk->event), call.closing) && pass_time(fold, walk, call.path)) {
        end_call(fold, walk, (struct log_entry){call.started, 0, call.path, call.level}, walk->top);
        walk->running = calling;
    } else {
        *++walk->top = call;
    }
}

void fold_quick_zones(struct fold *fold, struct event *first, size_t count, uint64_t latest)
{
    if (!fold->calls.has_zones || fold_depth(fold) + count >= STACK_LIMIT ||
        !buffer_reserve(&fold->stack, count * sizeof(struct open_call)) ||
        !buffer_reserve(&fold->calls.entries, count * sizeof(struct log_entry))) {
        return;
    }
    /* With a slot's address added, it is the event that would end a zone begun in that slot. */
    const uint64_t closing = event_leave(ring_token(fold->tail)) - (uintptr_t)first;
    struct walk walk = {.event = first,
                        .now = fold->now,
                        .latest = latest,
                        .plain_gap = smaller(fold->stalls.shortest_gap, INT64_MAX),
                        .top = fold_innermost(fold),
                        .oldest = fold_innermost(fold),
                        .logged = (void *)(fold->calls.entries.data + fold->calls.entries.size)};
    walk.running = paths_activate(&fold->paths, walk.top->path);

    /* A begin looks at the event after it, so the last is left to the general step. */
    for (const struct event *last = first + count - 1; walk.event < last;) {
        uint64_t body = event_read_body(walk.event);
        struct open_call *top = walk.top;
        if (event_short_kind(body) == EVENT_BEGIN) {
            if (!pass_time(fold, &walk, top->path)) {
                break;
            }
            uint32_t index;
            struct path *path = paths_look_up(&fold->paths, top->path, body - EVENT_BEGIN, &index);
            struct open_call call = {closing + (uintptr_t)walk.event,
                                     walk.now - fold->paused_ticks,
                                     index,
                                     1,
                                     NO_SITE,
                                     0};
            if (LIKELY(path != NULL)) {
                begin_call(fold, &walk, path, call);
            } else if (walk.running->key == body - EVENT_BEGIN && top != fold_stack(fold)) {
                call.path = top->path;
                call.level = top->level + 1;
                tally_recursion(&walk.running->tally, call.level);
                *++walk.top = call;
                walk.running->tally.calls++;
                event_clear(walk.event++);
            } else {
                break;
            }
            continue;
        }
        bool is_older = UNLIKELY(top == walk.oldest);
        if (!is_end_of(body, top->closing) ||
            (is_older && (top == fold_stack(fold) || top->site != NO_SITE)) ||
            !pass_time(fold, &walk, top->path)) {
            break;
        }
        end_call(fold, &walk, (struct log_entry){top->started, 0, top->path, top->level}, top - 1);
        walk.top = --top;
        walk.running = paths_at(&fold->paths, top->path);
        if (is_older) {
            walk.oldest = top;
            paths_activate_at(&fold->paths, walk.running, top->path);
        }
    }
    fold->tail += (size_t)(walk.event - first);
    fold->now = walk.now;
    fold->calls.entries.size = (size_t)((char *)walk.logged - fold->calls.entries.data);
    fold->stack.size = (size_t)(walk.top + 1 - fold_stack(fold)) * sizeof *walk.top;
}
