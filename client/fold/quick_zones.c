#include "client/fold/quick_zones.h"

#include "client/fold/functions.h"
#include "client/fold/stack.h"

/* Where the loop is. It stays in registers, as no store through a pointer can change it. */
struct run {
    struct event *event, *end;
    uint64_t closing; /* what would end a zone that began at `event` */
    uint64_t now, latest;
};

/* Passes one event, and gives the time before it to the path that was running. */
static inline void step(struct run *run, struct path *running, uint64_t ticks)
{
    running->tally.self += ticks - run->now;
    run->now = ticks;
    event_clear(run->event++);
    run->closing += ring_token(1);
}

/* A call that is shorter than this is neither the path's longest nor a span to keep. */
static inline uint64_t notable_length(const struct fold *fold, const struct path *path)
{
    uint64_t kept = fold->extras.shortest_span;
    return path->tally.longest < kept ? path->tally.longest + 1 : kept;
}

/*
 * Takes whole calls, with nothing inside them, of the zone that has just ended. That is a zone in
 * an inner loop, where cost matters most, and it needs neither the stack nor a look-up.
 */
__attribute__((noinline)) static size_t take_repeats(struct fold *fold, struct run run,
                                                     const struct open_call *call)
{
    struct path *path = paths_at(&fold->paths, call->path);
    const struct event *const first = run.event;
    const uint64_t opening = event_about(EVENT_BEGIN, name_at(path->key));
    const uint64_t since = run.now;
    uint64_t notable = notable_length(fold, path);
    uint64_t inside = 0;
    for (run.end--; run.event < run.end && event_read_body(run.event) == opening; run.event += 2) {
        cpu_expect_write_ahead(run.event);
        uint64_t body = event_read_body(run.event + 1);
        uint64_t start = event_read_stamp(run.event);
        uint64_t stop = event_read_stamp(run.event + 1);
        if ((!LIKELY(body == run.closing) && body != event_body(EVENT_END, 0)) || start < run.now ||
            stop < start || stop > run.latest) {
            break;
        }
        uint64_t length = stop - start;
        if (!LIKELY(length < notable)) {
            path->tally.longest = length > path->tally.longest ? length : path->tally.longest;
            extras_add_span(&fold->extras, (struct kept_span){start, length, call->path,
                                                              stack_depth_of(fold, call)});
            notable = notable_length(fold, path);
        }
        event_clear(run.event);
        event_clear(run.event + 1);
        inside += length;
        run.now = stop;
        run.closing += ring_token(2);
    }
    size_t taken = (size_t)(run.event - first);
    path->tally.self += inside;
    path->tally.calls += taken / 2;
    paths_at(&fold->paths, call[-1].path)->tally.self += run.now - since - inside;
    fold->now = run.now;
    return taken;
}

static inline bool ends(const struct fold *fold, const struct open_call *top, uint64_t body)
{
    return (body == top->closing ||
            (body == event_body(EVENT_END, 0) && top != fold_stack(fold))) &&
           LIKELY(top->site == NO_SITE);
}

/* For a begin that was not foreseen. Fills in the level. NO_PATH where the loop cannot take it. */
static inline uint32_t find_path(struct fold *fold, struct open_call *caller, uint64_t key)
{
    struct path *from = paths_at(&fold->paths, caller->path);
    if (from->key == key && caller != fold_stack(fold)) {
        caller[1].level = caller->level + 1;
        tally_recursion(&from->tally, caller[1].level);
        return caller->path;
    }
    return event_kind_of(key) == 0 ? paths_find(&fold->paths, caller->path, key) : NO_PATH;
}

void fold_quick_zones(struct fold *fold, struct event *event, size_t count, uint64_t latest)
{
    struct run run = {event, event + count, event_leave(ring_token(fold->tail)), fold->now, latest};
    struct open_call *top = fold_stack(fold) + fold_depth(fold);
    struct open_call *const last = stack_last_with_room(fold, count);
    struct path *const paths = paths_at(&fold->paths, 0);
    struct path *entered = paths + fold->paths.last_entered;
    struct path *current = paths_activate(&fold->paths, top->path);

    while (run.event < run.end) {
        uint64_t body = event_read_body(run.event);
        uint64_t ticks = event_read_stamp(run.event);
        ticks = ticks > run.now ? ticks : run.now;
        if (!LIKELY(ticks <= latest)) {
            break;
        }
        if (ends(fold, top, body)) {
            step(&run, current, ticks);
            stack_measure(fold, top, &current->tally, ticks);
            bool repeats = current->tally.successor == top->path && top->level == 1;
            top--;
            current = paths_activate_at(&fold->paths, paths + top->path, top->path);
            if (UNLIKELY(repeats)) {
                size_t taken = take_repeats(fold, run, top + 1);
                run.event += taken;
                run.closing += ring_token(taken);
                run.now = fold->now;
            }
            continue;
        }
        if (!LIKELY(top != last)) {
            break;
        }
        uint64_t key = body ^ event_body(EVENT_BEGIN, 0);
        uint32_t index = entered->tally.successor;
        top[1].level = 1;
        if (!LIKELY(paths[index].key == key && paths[index].parent == top->path)) {
            index = find_path(fold, top, key);
            if (index == NO_PATH) {
                break;
            }
            entered->tally.successor = index;
        }
        top++;
        top->closing = run.closing;
        top->started = ticks - fold->paused_ticks;
        top->path = index;
        top->site = NO_SITE;
        cpu_expect_write_ahead(run.event);
        step(&run, current, ticks);
        entered = current = paths_activate_at(&fold->paths, paths + index, index);
        current->tally.calls++;
    }
    fold->paths.last_entered = (uint32_t)(entered - paths);
    fold->tail += (size_t)(run.event - event);
    fold->now = run.now;
    fold->stack.size = (size_t)(top + 1 - fold_stack(fold)) * sizeof *top;
}
