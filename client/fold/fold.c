#include "client/fold/fold.h"

#include "client/base/platform.h"
#include "client/base/problems.h"
#include "client/fold/cut.h"
#include "client/fold/functions.h"
#include "client/fold/owner.h"
#include "client/fold/quick_zones.h"
#include "client/fold/stack.h"

#include <string.h>

_Atomic(const struct function_source *) function_source;

bool fold_init(struct fold *fold, struct marks *marks, uint64_t tail)
{
    *fold = (struct fold){
        .marks = marks, .tail = tail, .stack = MAPPED_BUFFER, .slices = MAPPED_BUFFER};
    fold->cuts = atomic_load_explicit(&marks->sealed, memory_order_acquire);
    fold->now = fold->frame_start = fold->span_start = marks->origin_ticks;
    extras_init(&fold->extras);
    struct open_call root = {.closing = UINT64_MAX};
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
        functions_source()->enter(fold, payload);
        break;
    case EVENT_EXIT:
        functions_source()->exit(fold, payload);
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
        bool marked_here = kind == EVENT_MARK && fold->cuts < body % MARK_IS_SAMPLED;
        if (fold->cuts < bounds.mark_count && (marked_here || stamp > next_cut(fold, bounds))) {
            if (fold->cuts >= bounds.last_cut) {
                return false;
            }
            cut_at_mark(fold, marked_here && (body & MARK_IS_SAMPLED) ? stamp : UINT64_MAX);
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
            fold_quick_zones(fold, ring_slot(ring, fold->tail), run_end - fold->tail,
                             next_cut(fold, bounds));
            if (functions_source()) {
                functions_source()->fold_quickly(fold, ring_slot(ring, fold->tail),
                                                 run_end - fold->tail, next_cut(fold, bounds));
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
        cut_at_mark(fold, UINT64_MAX);
    }
    count_unsent(fold, size_before);
}
