#include "client/fold/fold.h"

#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/fold/allocations.h"
#include "client/fold/call_counts.h"
#include "client/fold/cut.h"
#include "client/fold/functions.h"
#include "client/fold/lock_steps.h"
#include "client/fold/owner.h"
#include "client/fold/parked.h"
#include "client/fold/quick_functions.h"
#include "client/fold/quick_zones.h"
#include "client/fold/stack.h"
#include "client/fold/task_events.h"
#include "client/fold/unwind.h"
#include "client/os/memory.h"

#include <string.h>

COLD bool fold_init(struct fold *fold, struct marks *marks, uint64_t tail)
{
    *fold = (struct fold){
        .marks = marks, .tail = tail, .stack = MAPPED_BUFFER, .slices = MAPPED_BUFFER};
    fold->cuts = atomic_load_explicit(&marks->sealed, memory_order_acquire);
    fold->now = fold->frame_start = fold->span_start = marks->origin_ticks;
    fold->stalls.shortest_gap = UINT64_MAX;
    fold->blocks.records = fold->locks.records = MAPPED_BUFFER;
    fold->parked = MAPPED_BUFFER;
    extras_init(&fold->extras);
    call_log_init(&fold->calls);
    fold->tasks.records = MAPPED_BUFFER;
    struct open_call root = {.closing = event_body(EVENT_NONE, 1)};
    if (!paths_init(&fold->paths) || !buffer_append(&fold->stack, &root, sizeof root)) {
        fold_release(fold);
        return false;
    }
    return true;
}

COLD void fold_release(struct fold *fold)
{
    paths_release(&fold->paths);
    extras_release(&fold->extras);
    call_log_release(&fold->calls);
    buffer_release(&fold->tasks.records);
    allocations_release(fold);
    buffer_release(&fold->locks.records);
    buffer_release(&fold->stack);
    buffer_release(&fold->parked);
    buffer_release(&fold->slices);
}

COLD bool fold_restart(struct fold *fold, struct marks *marks, uint32_t thread)
{
    struct fold old = *fold;
    uint32_t root = fold_stack(&old)->path;
    if (!fold_init(fold, marks, old.tail)) {
        *fold = old;
        return false;
    }
    struct buffer empty_stack = fold->stack;
    fold->stack = old.stack;
    old.stack = empty_stack;
    for (size_t i = 1; i <= fold_depth(fold); i++) {
        fold_stack(fold)[i].started = fold->now;
    }
    fold->unstacked = old.unstacked;
    fold->tasks = old.tasks;
    fold->tasks.records = MAPPED_BUFFER;
    fold->calls.has_zones = old.calls.has_zones;
    fold->pauses = old.pauses & PAUSE_UNBOUND;
    owner_arrive(fold, thread, old.owner.flags);
    fold->owner.names = old.owner.names;
    if (root != NO_PATH) {
        owner_take_root(fold, paths_root(&fold->paths, name_at(paths_at(&old.paths, root)->key)),
                        &old.paths);
    }
    fold_release(&old);
    return true;
}

/* A task waits while the channel that has its scope is not bound. */
static void set_pauses(struct fold *fold, uint32_t pauses)
{
    if ((pauses ^ fold->pauses) & PAUSE_UNBOUND) {
        task_events_switch_scopes(fold, pauses & PAUSE_UNBOUND ? RECORD_LEAVE : RECORD_ENTER);
    }
    stack_set_pauses(fold, pauses);
}

static void apply(struct fold *fold, uint64_t body, uint64_t stamp)
{
    uint64_t payload = event_payload(body);
    double value;
    struct cpu_reading reading;
    uint64_t turn;
    switch (event_kind_of(body)) {
    case EVENT_BEGIN:
        stack_begin(fold, (uintptr_t)event_name(body), ring_token(fold->tail));
        break;
    case EVENT_LEAVE:
        stack_leave(fold, ring_token(payload));
        break;
    case EVENT_END:
        stack_end(fold);
        break;
    case EVENT_ENTER:
        unwind_enter(fold, body);
        break;
    case EVENT_EXIT:
        unwind_exit(fold, body);
        break;
    case EVENT_STACK_LEAVE:
        parked_leave_stack(fold, payload);
        break;
    case EVENT_STACK_RETURN:
        parked_return_to_stack(fold, payload);
        break;
    case EVENT_OWN_FRAME:
        cut_own_frame(fold, payload);
        break;
    case EVENT_PAUSE:
        set_pauses(fold, fold->pauses | (uint32_t)payload);
        break;
    case EVENT_RESUME:
        set_pauses(fold, fold->pauses & ~(uint32_t)payload);
        break;
    case EVENT_NAME:
        owner_name(fold, event_name(body));
        break;
    case EVENT_RELEASE:
        lock_steps_take(fold, LOCK_GIVEN_UP);
        owner_leave(fold);
        call_counts_update(fold);
        task_events_switch_scopes(fold, RECORD_LEAVE);
        fold->tasks.scope_count = 0;
        break;
    case EVENT_TEXT:
        if (payload == TEXT_NOTE && fold_depth(fold) > 0) {
            call_log_add_note(&fold->calls, fold->now - fold->paused_ticks,
                              fold_innermost(fold)->path, fold->data);
            task_events_take_note(fold);
        }
        extras_add_text(&fold->extras,
                        &(struct kept_text){.at = fold->now,
                                            .use = (uint32_t)payload,
                                            .root = fold->owner.root,
                                            .depth = (uint32_t)fold_depth(fold)},
                        fold->data);
        break;
    case EVENT_COUNTER:
        memcpy(&value, fold->data, sizeof value);
        extras_set_counter(&fold->extras, event_name(body), fold->now, value);
        break;
    case EVENT_OWNER:
        owner_arrive(fold, (uint32_t)stamp, (uint32_t)payload);
        break;
    case EVENT_CPU_READING:
        memcpy(&reading, fold->data, sizeof reading);
        stalls_take_reading(fold, reading, payload);
        owner_declare(fold, STALL_MEASURES);
        break;
    case EVENT_TURN:
        memcpy(&turn, fold->data, sizeof turn);
        allocations_begin_turn(fold, turn, payload);
        break;
    case EVENT_LOCK:
        lock_steps_take(fold, (enum lock_step)payload);
        break;
    case EVENT_BLOCK: /* allocations_fold takes these */
    case EVENT_TASK_BEGIN:
    case EVENT_TASK_END:
    case EVENT_TASK_ENTER:
    case EVENT_TASK_LEAVE:
    case EVENT_TASK_TEXT:
    case EVENT_CONTINUE:
    case EVENT_PIECE:
        call_counts_update(fold);
        task_events_apply(fold, body);
        break;
    case EVENT_MARK:
    case EVENT_NONE:
    case EVENT_DATA: /* of an event that was given up */
    case EVENT_ESCAPE:
        break;
    }
}

/* Whether the unfilled slot at the tail belongs to an edge that a siglongjmp has left for good. */
COLD static bool is_abandoned(const struct fold *fold, struct ring *ring, struct fold_bounds bounds)
{
    if (bounds.abandoned_before == UINT64_MAX) {
        return true;
    }
    for (uint64_t index = fold->tail + 1; index < bounds.head; index++) {
        const struct event *later = ring_slot(ring, index);
        if (event_is_timed(event_read_body(later))) {
            return event_read_stamp(later) < bounds.abandoned_before;
        }
    }
    return false;
}

/* Copies out the data of the event at the tail. Returns how many slots the event has. */
static uint64_t read_data(struct fold *fold, struct ring *ring)
{
    uint64_t slots = 1;
    size_t size = 0;
    for (; size < MAX_EVENT_DATA_BYTES; size += sizeof(uint64_t), slots++) {
        const struct event *slot = ring_slot(ring, fold->tail + slots);
        if (event_read_body(slot) != EVENT_DATA) {
            break;
        }
        uint64_t part = event_read_stamp(slot);
        memcpy(fold->data + size, &part, sizeof part);
    }
    fold->data[size] = '\0';
    return slots;
}

/* Takes the event at the tail, or the cut before it. Returns false where it can do neither. */
static bool fold_one_step(struct fold *fold, struct ring *ring, struct fold_bounds bounds,
                          uint64_t next_cut)
{
    struct event *event = ring_slot(ring, fold->tail);
    uint64_t body = event_read_body(event);
    uint64_t stamp = event_read_stamp(event);
    enum event_kind kind = event_kind_of(body);
    if (kind == EVENT_BLOCK) {
        allocations_fold(fold, event,
                         smaller(ring_slots_from(ring, fold->tail), bounds.head - fold->tail));
        return true;
    }
    uint64_t slots = kind == EVENT_NONE ? 1 : read_data(fold, ring);
    if (kind == EVENT_NONE) {
        if (!is_abandoned(fold, ring, bounds)) {
            return false;
        }
        problem_add(PROBLEM_INTERRUPTED_EDGE, 1);
    } else if (event_is_timed(body)) {
        stamp = stamp < bounds.horizon ? stamp : bounds.horizon;
        uint64_t payload = event_payload(body);
        bool marked_here = kind == EVENT_MARK && fold->cuts < payload % MARK_IS_SAMPLED;
        bool saw_mark = marked_here || (kind == EVENT_TURN && fold->cuts < payload);
        if (fold->cuts < bounds.mark_count && (saw_mark || stamp > next_cut)) {
            if (fold->cuts >= bounds.last_cut) {
                return false;
            }
            cut_at_mark(fold, marked_here && (payload & MARK_IS_SAMPLED) ? stamp : UINT64_MAX,
                        marked_here && fold->cuts + 1 == payload % MARK_IS_SAMPLED);
            return true;
        }
        fold->locks.previous_event = fold->now;
        stack_advance(fold, stamp);
        /* Its end is the very next event, unless an edge that was given up has written over it. */
        if (fold->pauses & PAUSE_OWN_COST) {
            stack_set_pauses(fold, fold->pauses & ~(uint32_t)PAUSE_OWN_COST);
        }
    }
    apply(fold, body, stamp);
    call_counts_update(fold);
    for (; slots > 0; slots--) {
        event_clear(ring_slot(ring, fold->tail++));
    }
    return true;
}

/* A frame that has not ended goes up to the horizon, and may yet turn out slow. */
static struct mark end_of_frame(const struct fold *fold, struct fold_bounds bounds)
{
    if (fold->cuts < bounds.mark_count) {
        return marks_get(fold->marks, fold->cuts, fold->now);
    }
    bool is_off = atomic_load_explicit(&fold->marks->timelines_off, memory_order_relaxed);
    return (struct mark){bounds.horizon, MARK_NONE, is_off ? KEEP_NONE : KEEP_ALL};
}

static void count_unsent(struct fold *fold, size_t size_before)
{
    if (fold->slices.size > size_before) {
        atomic_fetch_add_explicit(&fold->marks->unsent_bytes,
                                  (int64_t)(fold->slices.size - size_before), memory_order_relaxed);
    }
}

/* Takes the usual events, up to index `end`, in loops that stop at any other. */
static void fold_quickly(struct fold *fold, struct ring *ring, uint64_t end, uint64_t latest)
{
    struct event *first = ring_slot(ring, fold->tail);
    enum event_kind kind = event_short_kind(event_read_body(first));
    if (kind == EVENT_BEGIN || kind == EVENT_LEAVE || kind == EVENT_END) {
        fold_quick_zones(fold, first, end - fold->tail, latest);
    }
    if (functions_source() && fold->tail < end) {
        fold_quick_functions(fold, ring_slot(ring, fold->tail), end - fold->tail, latest);
    }
    call_counts_update(fold);
    if (fold->tasks.records.capacity > 0 && fold->tail < end) {
        fold_quick_tasks(fold, ring_slot(ring, fold->tail), end - fold->tail, latest);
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
        }
        struct mark end = end_of_frame(fold, bounds);
        extras_keep_spans(&fold->extras, end.spans);
        uint64_t side_by_side = ring_slots_from(ring, fold->tail);
        uint64_t run_end = smaller(fold->tail + smaller(side_by_side, RUN_EVENTS), bounds.head);
        if (!fold->pauses && !fold->unstacked && !stalls_are_ahead(fold) &&
            fold_stack(fold)->path != NO_PATH) {
            fold_quickly(fold, ring, run_end, end.ticks);
        }
        if (fold->tail < run_end && !fold_one_step(fold, ring, bounds, end.ticks)) {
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
    assert(mark_count <= atomic_load_explicit(&fold->marks->count, memory_order_relaxed));
    while (fold->cuts < mark_count) {
        cut_at_mark(fold, UINT64_MAX, false);
    }
    count_unsent(fold, size_before);
}
