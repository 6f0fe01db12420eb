#include "client/fold/fold.h"

#include "client/base/platform.h"
#include "client/base/problems.h"
#include "client/fold/cut.h"
#include "client/fold/owner.h"
#include "client/fold/quick_functions.h"
#include "client/fold/stack.h"
#include "client/fold/unwind.h"

#include <string.h>

bool fold_init(struct fold *fold, struct marks *marks, uint64_t tail)
{
    *fold = (struct fold){
        .marks = marks, .tail = tail, .stack = MAPPED_BUFFER, .slices = MAPPED_BUFFER};
    fold->cuts = atomic_load_explicit(&marks->sealed, memory_order_acquire);
    fold->now = fold->frame_start = fold->span_start = marks->origin_ticks;
    extras_init(&fold->extras);
    struct open_call root = {.token = UINT64_MAX};
    if (!paths_init(&fold->paths) || !buffer_append(&fold->stack, &root, sizeof root)) {
        fold_release(fold);
        return false;
    }
    return true;
}

void fold_release(struct fold *fold)
{
    paths_release(&fold->paths);
    extras_release(&fold->extras);
    buffer_release(&fold->stack);
    buffer_release(&fold->slices);
}

/*
 * Nearly every event is a begin on a known path or the end of the innermost zone. This takes those,
 * as long as they are no later than `latest`, with all that it needs in registers. `event` to `end`
 * lie in one run, and so share a tag.
 */
static void fold_common_events(struct fold *fold, const struct event *event, size_t count,
                               uint64_t latest)
{
    struct path *const paths = paths_at(&fold->paths, 0);
    const uint64_t begin_bits = event_tag(fold->tail) | event_body(EVENT_BEGIN, 0);
    const uint64_t paused = fold->paused_ticks;
    const size_t room = (fold->stack.capacity - fold->stack.size) / sizeof(struct open_call);
    struct open_call *top = fold_stack(fold) + fold_depth(fold);
    struct open_call *const last = top + (fold_depth(fold) + count < STACK_LIMIT ? room : 0);
    struct path *current = paths_activate(&fold->paths, top->path);
    uint64_t now = fold->now;
    uint64_t token = fold->tail & PAYLOAD_MASK;
    const struct event *const end = event + count;

    for (; event < end; event++, token++) {
        /* A begin leaves just its payload here, and the other kinds their distance from it. */
        uint64_t word = atomic_load_explicit(&event->word, memory_order_acquire) - begin_bits;
        uint64_t ticks = atomic_load_explicit(&event->stamp, memory_order_relaxed);
        ticks = ticks > now ? ticks : now;
        if (ticks > latest) {
            break;
        }
        struct path *next;
        if (word <= PAYLOAD_MASK) {
            uint32_t index = paths_find(&fold->paths, top->path, word);
            if (index == NO_PATH || top == last) {
                break;
            }
            next = &paths[index];
            next->tally.calls++;
            *++top = (struct open_call){token, ticks - paused, index, 1, NO_SITE, 0};
        } else if (word - event_body(EVENT_LEAVE - EVENT_BEGIN, 0) == top->token ||
                   (word == event_body(EVENT_END - EVENT_BEGIN, 0) && top != fold_stack(fold) &&
                    top->site == NO_SITE)) {
            uint64_t length = ticks - paused - top->started;
            if (length > current->tally.longest && top->level == 1) {
                current->tally.longest = length;
            }
            if (length >= fold->extras.shortest_span) {
                extras_add_span(&fold->extras, stack_span(fold, top, ticks));
            }
            next = &paths[(--top)->path];
        } else {
            break;
        }
        current->tally.self += ticks - now;
        now = ticks;
        current = next;
        if (!current->active) {
            paths_activate(&fold->paths, top->path);
        }
    }
    fold->tail += count - (size_t)(end - event);
    fold->now = now;
    fold->stack.size = (size_t)(top + 1 - fold_stack(fold)) * sizeof *top;
}

static void apply(struct fold *fold, uint64_t body, uint64_t stamp)
{
    uint64_t payload = body & PAYLOAD_MASK;
    double value;
    switch (event_kind_of(body)) {
    case EVENT_BEGIN:
        stack_begin(fold, payload, fold->tail & PAYLOAD_MASK);
        break;
    case EVENT_LEAVE:
        stack_leave(fold, payload);
        break;
    case EVENT_END:
        stack_end(fold);
        break;
    case EVENT_ENTER:
        unwind_enter(fold, payload);
        break;
    case EVENT_EXIT:
        unwind_exit(fold, payload);
        break;
    case EVENT_OWN_FRAME:
        cut_own_frame(fold, payload);
        break;
    case EVENT_PAUSE:
        stack_set_pauses(fold, fold->pauses | (uint32_t)payload);
        break;
    case EVENT_RESUME:
        stack_set_pauses(fold, fold->pauses & ~(uint32_t)payload);
        break;
    case EVENT_NAME:
        owner_name(fold, name_at(payload));
        break;
    case EVENT_RELEASE:
        owner_leave(fold);
        break;
    case EVENT_TEXT:
        extras_add_text(&fold->extras, &(struct kept_text){.at = fold->now,
                                                           .use = (uint32_t)payload,
                                                           .root = fold->owner.root,
                                                           .depth = (uint32_t)fold_depth(fold)});
        break;
    case EVENT_TEXT_PART:
        extras_add_text_part(&fold->extras, payload, stamp);
        break;
    case EVENT_COUNTER:
        memcpy(&value, &stamp, sizeof value);
        extras_set_counter(&fold->extras, name_at(payload), fold->now, value);
        break;
    case EVENT_OWNER:
        owner_arrive(fold, (uint32_t)stamp, (uint32_t)payload);
        break;
    case EVENT_MARK:
    case EVENT_NONE:
        break;
    }
}

/* Whether the unfilled slot at the tail belongs to an edge that a siglongjmp has left for good. */
static bool is_abandoned(const struct fold *fold, struct ring *ring, struct fold_bounds bounds)
{
    if (bounds.abandoned_before == UINT64_MAX) {
        return true;
    }
    for (uint64_t index = fold->tail + 1; index < bounds.head; index++) {
        enum event_kind kind = event_kind_of(ring_body(ring, index));
        if (kind != EVENT_NONE && kind < EVENT_TEXT_PART) {
            return atomic_load_explicit(&ring_slot(ring, index)->stamp, memory_order_relaxed) <
                   bounds.abandoned_before;
        }
    }
    return false;
}

static uint64_t next_cut(const struct fold *fold, struct fold_bounds bounds)
{
    return fold->cuts < bounds.mark_count ? marks_get(fold->marks, fold->cuts, fold->now).ticks
                                          : bounds.horizon;
}

/* Takes the event at the tail, or the cut before it. Returns false where it can do neither. */
static bool fold_one_step(struct fold *fold, struct ring *ring, struct fold_bounds bounds)
{
    uint64_t body = ring_body(ring, fold->tail);
    uint64_t stamp =
        atomic_load_explicit(&ring_slot(ring, fold->tail)->stamp, memory_order_relaxed);
    enum event_kind kind = event_kind_of(body);
    if (kind == EVENT_NONE) {
        if (!is_abandoned(fold, ring, bounds)) {
            return false;
        }
        problem_add(PROBLEM_INTERRUPTED_EDGE, 1);
    } else if (kind < EVENT_TEXT_PART) {
        stamp = stamp < bounds.horizon ? stamp : bounds.horizon;
        bool marked_here = kind == EVENT_MARK && fold->cuts < (body & PAYLOAD_MASK);
        if (fold->cuts < bounds.mark_count && (marked_here || stamp > next_cut(fold, bounds))) {
            if (fold->cuts >= bounds.last_cut) {
                return false;
            }
            cut_at_mark(fold);
            return true;
        }
        stack_advance(fold, stamp);
    }
    apply(fold, body, stamp);
    fold->tail++;
    return true;
}

/* Keeping spans is wasted on a frame that has already ended and was not slow. */
static void decide_on_spans(struct fold *fold, struct fold_bounds bounds)
{
    if (fold->cuts < bounds.mark_count
            ? !marks_get(fold->marks, fold->cuts, fold->now).keep_spans
            : atomic_load_explicit(&fold->marks->timelines_off, memory_order_relaxed)) {
        fold->extras.shortest_span = KEEP_NO_SPANS;
    }
}

static void count_unsent(struct fold *fold, size_t size_before)
{
    if (fold->slices.size > size_before) {
        atomic_fetch_add_explicit(&fold->marks->unsent_bytes,
                                  (int64_t)(fold->slices.size - size_before), memory_order_relaxed);
    }
}

void fold_events(struct fold *fold, struct ring *ring, struct fold_bounds bounds)
{
    size_t size_before = fold->slices.size;
    while (fold->tail < bounds.head) {
        if (fold->owner.flags & CHANNEL_LATE) {
            /* Its stamps are on another clock, which the program's marks say nothing about. */
            bounds.horizon = UINT64_MAX;
            bounds.mark_count = 0;
            fold->extras.shortest_span = KEEP_NO_SPANS;
        }
        decide_on_spans(fold, bounds);
        uint64_t run_end = (fold->tail | (RUN_EVENTS - 1)) + 1;
        run_end = run_end < bounds.head ? run_end : bounds.head;
        if (!fold->pauses && !fold->unstacked && fold_stack(fold)->path != NO_PATH) {
            fold_common_events(fold, ring_slot(ring, fold->tail), run_end - fold->tail,
                               next_cut(fold, bounds));
            if (functions_source()) {
                fold_quick_functions(fold, ring_slot(ring, fold->tail), run_end - fold->tail,
                                     next_cut(fold, bounds));
            }
        }
        if (fold->tail < run_end && !fold_one_step(fold, ring, bounds)) {
            break;
        }
    }
    count_unsent(fold, size_before);
}

void fold_cut_through(struct fold *fold, uint64_t mark_count)
{
    size_t size_before = fold->slices.size;
    if (fold->owner.flags & CHANNEL_LATE) {
        fold->cuts = mark_count;
    }
    while (fold->cuts < mark_count) {
        cut_at_mark(fold);
    }
    count_unsent(fold, size_before);
}
