#include "client/fold/call_counts.h"

#include "client/fold/call_capture.h"
#include "client/fold/functions.h"
#include "client/fold/task_events.h"

#include <string.h>

enum {
    MINUTE_SHIFT = 48,
    /* Each is of one frame. */
    UNTHINNED_BYTES = 1 << 20,
    MAX_CAPTURED_CALLS = MAX_SLOW_ZONES * SLOWEST_CALLS,
    MAX_OVER_LIMIT_CALLS = 256,
};

#define LONGEST_RANKED ((UINT64_C(1) << MINUTE_SHIFT) - 1)

COLD static uint64_t zone_of_path(const struct fold *fold, uint32_t index)
{
    const struct path *path = paths_at(&fold->paths, index);
    uint64_t key = path->key;
    if (index == NO_PATH || key_is_function(key) || name_at(key)->definition.kind > ZONE_FUNCTION) {
        return UNCOUNTED;
    }
    while (path->parent != NO_PATH) {
        path = paths_at(&fold->paths, path->parent);
        if (path->key == key) {
            return UNCOUNTED;
        }
    }
    return key;
}

/*
 * A name holds the lengths of its zone's slowest calls of this minute, each below the minute's
 * number. Every fold reads and writes them without a lock. A race loses a length, which only lets
 * one more call be captured; the worker ranks them exactly.
 */
static uint64_t ranked_word(uint64_t minute, uint64_t length)
{
    return minute << MINUTE_SHIFT | smaller(length + 1, LONGEST_RANKED);
}

/* The place that a call would take, and how long it must be. One channel can be a minute ahead. */
static _Atomic uint64_t *weakest_place(struct name *zone, uint64_t minute, uint64_t *needed)
{
    _Atomic uint64_t *weakest = NULL;
    *needed = UINT64_MAX;
    for (size_t i = 0; i < SLOWEST_CALLS; i++) {
        uint64_t word = atomic_load_explicit(&zone->slowest[i], memory_order_relaxed);
        uint16_t ahead = (uint16_t)((word >> MINUTE_SHIFT) - minute);
        uint64_t length = ahead <= 1 ? word & LONGEST_RANKED : 0;
        if (length < *needed) {
            *needed = length;
            weakest = ahead == 1 ? NULL : &zone->slowest[i];
        }
    }
    return weakest;
}

static uint64_t shortest_slow(const struct fold *fold, struct name *zone, uint64_t minute)
{
    uint64_t needed;
    weakest_place(zone, minute, &needed);
    if (!(zone->definition.flags & ZONE_WAIT) &&
        !atomic_load_explicit(&zone->slow_zone, memory_order_relaxed)) {
        needed = larger(
            needed, atomic_load_explicit(&fold->marks->new_slow_zone_ticks, memory_order_relaxed));
    }
    return larger(needed, fold->calls.shortest_captured);
}

static uint64_t minute_at(const struct fold *fold, uint64_t ticks)
{
    return (uint64_t)((double)(int64_t)(ticks - smaller(ticks, fold->marks->origin_ticks)) *
                      fold->calls.ns_per_tick) /
           MINUTE_NS;
}

COLD static void forget_thresholds(struct call_log *log)
{
    for (size_t i = 0; i < COUNT(struct logged_path, log->paths); i++) {
        struct logged_path *path = ITEMS(struct logged_path, log->paths) + i;
        if (path->slow_from) {
            path->slow_from = 0;
        }
    }
}

static struct captured_call *captured_at(const struct call_log *log, size_t at)
{
    return (void *)(log->captured.data + at);
}

/* Drops those that slower ones have outdone since, and those under `shortest`. */
COLD static void drop_captured(struct fold *fold, uint64_t shortest)
{
    struct call_log *log = &fold->calls;
    size_t end = log->captured.size;
    log->captured.size = log->finished_captured;
    for (size_t at = log->finished_captured, size; at < end; at += size) {
        struct captured_call *call = captured_at(log, at);
        size = call->size;
        if (call->length >= shortest &&
            ((call->flags & CALL_OVER_LIMIT) ||
             call->length + 1 >= shortest_slow(fold, call->zone, call->minute))) {
            memmove(captured_at(log, log->captured.size), call, size);
            log->captured.size += size;
            continue;
        }
        /* It must not keep later calls out. */
        for (size_t i = 0; i < SLOWEST_CALLS; i++) {
            uint64_t word = ranked_word(call->minute, call->length);
            atomic_compare_exchange_strong_explicit(&call->zone->slowest[i], &word, 0,
                                                    memory_order_relaxed, memory_order_relaxed);
        }
    }
}

/* Nested calls are large and nearly of one length, so the bar goes by their number and is exact. */
COLD static void thin_captured(struct fold *fold)
{
    struct call_log *log = &fold->calls;
    drop_captured(fold, 0);
    uint64_t too_low = 0;
    for (uint64_t bit = LONGEST_RANKED / 2 + 1; bit > 0; bit /= 2) {
        size_t count = 0;
        for (size_t at = log->finished_captured; at < log->captured.size;
             at += captured_at(log, at)->size) {
            count += captured_at(log, at)->length >= too_low + bit;
        }
        too_low += count > MAX_CAPTURED_CALLS ? bit : 0;
    }
    log->shortest_captured = larger(log->shortest_captured, too_low);
    drop_captured(fold, too_low + (too_low > 0));
    log->thinned_bytes = log->captured.size - log->finished_captured;
}

COLD static void consider(struct fold *fold, size_t index)
{
    struct call_log *log = &fold->calls;
    const struct log_entry *entry = ITEMS(struct log_entry, log->entries) + index;
    struct logged_path *path = ITEMS(struct logged_path, log->paths) + entry->path;
    if (fold->owner.flags & CHANNEL_LATE) {
        /* Its clock does not tell the time of day. */
        path->slow_from = UINT64_MAX;
        return;
    }
    struct captured_call head = {.start = entry->start + fold->paused_ticks,
                                 .length = entry->length,
                                 .zone = name_at(path->zone),
                                 .path = entry->path,
                                 .thread = fold->owner.thread,
                                 .measured = fold->owner.measured};
    head.minute = minute_at(fold, head.start + head.length);
    uint64_t limit_ns =
        atomic_load_explicit(&fold->marks->keep_calls_over_ns, memory_order_relaxed);
    uint64_t limit =
        limit_ns && !(head.zone->definition.flags & ZONE_WAIT) &&
                !atomic_load_explicit(&fold->marks->program_marks, memory_order_relaxed)
            ? (uint64_t)((double)limit_ns / log->ns_per_tick) + 1
            : UINT64_MAX;
    if (head.length >= limit && log->over_limit_count++ < MAX_OVER_LIMIT_CALLS) {
        head.flags = CALL_OVER_LIMIT;
    }
    bool is_slow = head.length >= shortest_slow(fold, head.zone, head.minute);
    uint64_t needed;
    _Atomic uint64_t *place = is_slow ? weakest_place(head.zone, head.minute, &needed) : NULL;
    if (place) {
        atomic_store_explicit(place, ranked_word(head.minute, head.length), memory_order_relaxed);
    }
    if (is_slow || head.flags) {
        /* On the sampled clock, functions that saw no tick are not logged. */
        head.flags |= functions_source() && !clock_is_running() ? CALL_ZONES_CUT : 0U;
        call_capture(fold, index, head);
    }
    if (log->captured.size - log->finished_captured > UNTHINNED_BYTES + 2 * log->thinned_bytes) {
        thin_captured(fold);
    }
    if (head.minute == log->minute) {
        path->slow_from = smaller(shortest_slow(fold, head.zone, head.minute), limit);
    }
}

/* Takes the entries up to `end`, for whose lengths there is room. */
static void count_entries(struct fold *fold, size_t end, float ns_per_tick)
{
    struct call_log *log = &fold->calls;
    const struct log_entry *const entries = ITEMS(struct log_entry, log->entries);
    struct logged_path *const paths = ITEMS(struct logged_path, log->paths);
    struct length_adder adder = length_counts_begin_adding(&log->lengths);
    for (const struct log_entry *entry = entries + log->counted; entry < entries + end; entry++) {
        struct logged_path *path = paths + entry->path;
        if (UNLIKELY(entry->level != 1 || path->zone <= UNCOUNTED)) {
            path->zone = path->zone ? path->zone : zone_of_path(fold, entry->path);
            if (entry->level != 1 || path->zone == UNCOUNTED) {
                continue;
            }
        }
        length_adder_add(&adder,
                         length_key(path->zone, (float)(int64_t)entry->length * ns_per_tick));
        if (UNLIKELY(entry->length >= path->slow_from)) {
            consider(fold, (size_t)(entry - entries));
        }
    }
    length_counts_end_adding(&log->lengths, &adder);
    log->counted = end;
}

/* A thread of the program's can fold before the worker has first measured the clock. */
static double ns_per_tick_of(struct marks *marks)
{
    double ns_per_tick = atomic_load_explicit(&marks->ns_per_tick, memory_order_relaxed);
    if (ns_per_tick > 0) {
        return ns_per_tick;
    }
    struct calibration calibration = marks->first_calibration;
    calibration_update(&calibration);
    return calibration.ns_per_tick;
}

static bool is_ready(struct fold *fold)
{
    struct call_log *log = &fold->calls;
    /* Fresh memory is all zero. */
    size_t missing = COUNT(struct path, fold->paths.items) - COUNT(struct logged_path, log->paths);
    return !missing || array_extend(&log->paths, missing * sizeof(struct logged_path));
}

void call_counts_take_new(struct fold *fold)
{
    struct call_log *log = &fold->calls;
    if (fold->tasks.scope_count > 0) {
        task_events_take_calls(fold);
    }
    bool is_whole = is_ready(fold);
    if (is_whole) {
        log->ns_per_tick = fold->owner.flags & CHANNEL_LATE ? 1 : ns_per_tick_of(fold->marks);
        uint64_t minute = minute_at(fold, fold->now);
        if (minute != log->minute) {
            log->minute = minute;
            forget_thresholds(log);
        }
    }
    size_t count = COUNT(struct log_entry, log->entries);
    while (is_whole && log->counted < count) {
        is_whole = length_counts_make_room(&log->lengths);
        if (is_whole) {
            count_entries(fold, smaller(count, log->counted + LENGTHS_AT_ONCE),
                          (float)log->ns_per_tick);
        }
    }
    if (!is_whole) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
    }
    if (!is_whole || fold_depth(fold) == 0) {
        log->entries.size = log->notes.size = log->sums.size = log->counted = log->summed = 0;
    } else if (log->entries.size + log->notes.size > log->limit_bytes) {
        call_capture_compact(fold);
    }
}

void call_counts_end_frame(struct fold *fold, bool is_kept, bool is_next_kept)
{
    struct call_log *log = &fold->calls;
    call_counts_update(fold);
    assert(is_kept || !log->is_frame_kept);
    log->is_frame_kept = is_kept && is_next_kept;
    if (!log->is_frame_kept) {
        length_counts_finish(&log->lengths, is_kept);
    }
    if (!is_kept) {
        drop_captured(fold, UINT64_MAX);
        /* The calls that stay open have lost that time, and what ran in it. */
        log->entries.size = log->notes.size = log->sums.size = log->counted = log->summed = 0;
    }
    if (!is_kept || log->shortest_captured) {
        forget_thresholds(log);
    }
    log->finished_captured = log->captured.size;
    log->shortest_captured = log->thinned_bytes = log->over_limit_count = 0;
}

static bool hand_over(struct buffer *from, size_t *finished, struct buffer *to)
{
    if (*finished > 0) {
        if (!buffer_append(to, from->data, *finished)) {
            return false;
        }
        buffer_drop_front(from, *finished);
        *finished = 0;
    }
    return true;
}

COLD bool call_counts_hand_over(struct fold *fold, struct buffer *lengths, struct buffer *captured)
{
    struct call_log *log = &fold->calls;
    if (log->is_frame_kept) {
        length_counts_finish(&log->lengths, true);
    }
    return hand_over(&log->lengths.items, &log->lengths.finished_bytes, lengths) &&
           hand_over(&log->captured, &log->finished_captured, captured);
}
