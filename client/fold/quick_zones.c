#include "client/fold/quick_zones.h"

#include "client/fold/functions.h"
#include "client/fold/stack.h"

/* What is left of an event's word without a begin's tag and kind: of a begin, just its payload. */
#define LEAVE_WORD(token) (event_body(EVENT_LEAVE - EVENT_BEGIN, 0) + (token))
#define END_WORD event_body(EVENT_END - EVENT_BEGIN, 0)

/* Where the loop is. It stays in registers, as no store through a pointer can change it. */
struct run {
    const struct event *event, *end;
    uint64_t begin_bits;
    uint64_t token;
    uint64_t now, latest;
};

static inline uint64_t word_at(const struct run *run, size_t ahead)
{
    return atomic_load_explicit(&run->event[ahead].word, memory_order_acquire) - run->begin_bits;
}

static inline uint64_t stamp_at(const struct run *run, size_t ahead)
{
    return atomic_load_explicit(&run->event[ahead].stamp, memory_order_relaxed);
}

/*
 * Takes whole calls, with nothing inside them, of the zone that has just ended. That is a zone in
 * an inner loop, where cost matters most, and it needs neither the stack nor a look-up.
 */
__attribute__((noinline)) static size_t take_repeats(struct fold *fold, struct run run,
                                                     uint32_t index, uint32_t depth)
{
    struct path *path = paths_at(&fold->paths, index);
    const struct event *const first = run.event;
    const uint64_t key = path->key;
    const uint64_t since = run.now;
    uint64_t inside = 0;
    uint64_t longest = path->tally.longest;
    for (; run.end - run.event >= 2 && word_at(&run, 0) == key; run.event += 2, run.token += 2) {
        cpu_expect_read_ahead(run.event);
        uint64_t word = word_at(&run, 1);
        uint64_t start = stamp_at(&run, 0);
        uint64_t stop = stamp_at(&run, 1);
        if ((word != LEAVE_WORD(run.token) && word != END_WORD) || start < run.now ||
            stop < start || stop > run.latest) {
            break;
        }
        inside += stop - start;
        longest = stop - start > longest ? stop - start : longest;
        extras_add_span(&fold->extras, (struct kept_span){start, stop - start, index, depth});
        run.now = stop;
    }
    size_t taken = (size_t)(run.event - first);
    path->tally.self += inside;
    path->tally.calls += taken / 2;
    path->tally.longest = longest;
    paths_at(&fold->paths, fold_stack(fold)[depth].path)->tally.self += run.now - since - inside;
    fold->now = run.now;
    return taken;
}

/* Counts the call and fills in its path and level. NULL where the path has yet to be made. */
static inline struct path *enter(struct fold *fold, struct open_call *caller, struct path *current,
                                 uint64_t key)
{
    struct open_call *call = caller + 1;
    if (current->key == key && caller != fold_stack(fold)) {
        call->path = caller->path;
        call->level = caller->level + 1;
        tally_recursion(&current->tally, call->level);
    } else {
        call->path = paths_find(&fold->paths, caller->path, key);
        call->level = 1;
        if (call->path == NO_PATH) {
            return NULL;
        }
        current = paths_activate(&fold->paths, call->path);
    }
    current->tally.calls++;
    return current;
}

void fold_quick_zones(struct fold *fold, const struct event *event, size_t count, uint64_t latest)
{
    struct run run = {event,
                      event + count,
                      event_tag(fold->tail) | event_body(EVENT_BEGIN, 0),
                      fold->tail & PAYLOAD_MASK,
                      fold->now,
                      latest};
    struct open_call *top = fold_stack(fold) + fold_depth(fold);
    struct open_call *const last = stack_last_with_room(fold, count);
    struct path *current = paths_activate(&fold->paths, top->path);

    while (run.event < run.end) {
        cpu_expect_read_ahead(run.event);
        uint64_t word = word_at(&run, 0);
        uint64_t ticks = stamp_at(&run, 0) > run.now ? stamp_at(&run, 0) : run.now;
        bool begins = word <= PAYLOAD_MASK;
        struct path *next = NULL;
        if (ticks > latest) {
            break;
        }
        if (begins) {
            next = top != last ? enter(fold, top, current, word) : NULL;
        } else if (top->site == NO_SITE && (word == LEAVE_WORD(top->token) ||
                                            (word == END_WORD && top != fold_stack(fold)))) {
            next = paths_activate(&fold->paths, top[-1].path);
        }
        if (!next) {
            break;
        }
        current->tally.self += ticks - run.now;
        run.now = ticks;
        run.event++;
        if (begins) {
            top++;
            top->token = run.token++;
            top->started = ticks - fold->paused_ticks;
            top->site = NO_SITE;
            top->frame = 0;
        } else {
            stack_measure(fold, top, &current->tally, ticks);
            run.token++;
            if (run.event < run.end && word_at(&run, 0) == current->key && top->level == 1 &&
                top->token + 2 == run.token) {
                size_t taken =
                    take_repeats(fold, run, top->path, (uint32_t)(top - fold_stack(fold) - 1));
                run.event += taken;
                run.token += taken;
                run.now = fold->now;
            }
            top--;
        }
        current = next;
    }
    fold->tail += (size_t)(run.event - event);
    fold->now = run.now;
    fold->stack.size = (size_t)(top + 1 - fold_stack(fold)) * sizeof *top;
}
