#include "client/fold/marks.h"

#include "client/base/order.h"
#include "client/base/problems.h"

/* A slot: the low 58 bits of the time, then the lap, the spans to keep and the kind. */
enum {
    KIND_MASK = 7,
    SPANS_SHIFT = 3,
    SPANS_MASK = 3,
    LAP_BIT = 1 << 5,
    TICKS_SHIFT = 6,
    KEPT_FOR_THE_CLIENT = 64,
    MAX_UNSENT_BYTES = 64 << 20,
};

static uint64_t lap_of(uint64_t index)
{
    return index / MARK_CAPACITY % 2 ? LAP_BIT : 0;
}

/* Slots hold only the low bits of a time. The rest is that of `near`, give or take a year. */
static uint64_t slot_ticks(uint64_t slot, uint64_t near)
{
    const uint64_t half = UINT64_C(1) << (63 - TICKS_SHIFT);
    return near - half + (((slot >> TICKS_SHIFT) - near + half) & (2 * half - 1));
}

struct free_slot {
    uint64_t index;
    uint64_t value;
    uint64_t horizon; /* 0 where no fold has set one */
};

static struct free_slot find_free_slot(struct marks *marks, uint64_t near)
{
    for (;;) {
        uint64_t index = atomic_load_explicit(&marks->count, memory_order_seq_cst);
        uint64_t value =
            atomic_load_explicit(&marks->slots[index % MARK_CAPACITY], memory_order_seq_cst);
        if (atomic_load_explicit(&marks->count, memory_order_seq_cst) != index) {
            continue;
        }
        bool this_lap = value && (value & LAP_BIT) == lap_of(index);
        if (!this_lap || (value & KIND_MASK) == MARK_NONE) {
            return (struct free_slot){index, value, this_lap ? slot_ticks(value, near) : 0};
        }
        /* Its writer has not counted it yet, and may be the code that this handler interrupted. */
        atomic_compare_exchange_strong_explicit(&marks->count, &index, index + 1,
                                                memory_order_seq_cst, memory_order_seq_cst);
    }
}

static bool replace(struct marks *marks, struct free_slot slot, uint64_t ticks, uint64_t flags)
{
    return atomic_compare_exchange_strong_explicit(
        &marks->slots[slot.index % MARK_CAPACITY], &slot.value,
        ticks << TICKS_SHIFT | lap_of(slot.index) | flags, memory_order_seq_cst,
        memory_order_seq_cst);
}

static bool has_room(struct marks *marks, enum mark_kind kind, uint64_t index)
{
    int64_t waiting = (int64_t)(index - atomic_load_explicit(&marks->sealed, memory_order_acquire));
    if (kind >= MARK_AUTOMATIC) {
        return waiting < MARK_CAPACITY - 2;
    }
    return waiting < MARK_CAPACITY - KEPT_FOR_THE_CLIENT &&
           atomic_load_explicit(&marks->unsent_bytes, memory_order_relaxed) < MAX_UNSENT_BYTES;
}

static void count_merged(struct marks *marks, enum mark_kind kind)
{
    atomic_fetch_add_explicit(&marks->merged, kind == MARK_FRAME, memory_order_relaxed);
    problem_add(PROBLEM_MERGED_FRAMES, kind != MARK_MERGED);
}

/* The flag is nearly always clear, and a load costs less than an exchange. */
static bool take_flag(_Atomic bool *flag)
{
    return atomic_load_explicit(flag, memory_order_relaxed) &&
           atomic_exchange_explicit(flag, false, memory_order_relaxed);
}

void marks_capture_frames(struct marks *marks, uint32_t count)
{
    uint32_t left = atomic_load_explicit(&marks->frames_to_capture, memory_order_relaxed);
    while (left < count &&
           !atomic_compare_exchange_weak_explicit(&marks->frames_to_capture, &left, count,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
    atomic_store_explicit(&marks->frames_asked_for, (uint32_t)larger(left, count),
                          memory_order_relaxed);
}

static bool take_capture(struct marks *marks, enum mark_kind kind)
{
    uint32_t left = kind == MARK_FRAME || kind == MARK_AUTOMATIC
                        ? atomic_load_explicit(&marks->frames_to_capture, memory_order_relaxed)
                        : 0;
    while (left > 0 &&
           !atomic_compare_exchange_weak_explicit(&marks->frames_to_capture, &left, left - 1,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
    return take_flag(&marks->capture) || left > 0;
}

static enum span_keeping spans_for_length(struct marks *marks, uint64_t ticks)
{
    if (ticks >= atomic_load_explicit(&marks->keep_all_over_ticks, memory_order_relaxed)) {
        return KEEP_ALL;
    }
    return ticks >= atomic_load_explicit(&marks->keep_longest_over_ticks, memory_order_relaxed)
               ? KEEP_LONGEST
               : KEEP_NONE;
}

uint64_t marks_add(struct marks *marks, enum mark_kind kind, uint64_t ticks)
{
    bool marked = atomic_load_explicit(&marks->program_marks, memory_order_seq_cst);
    if (kind < MARK_AUTOMATIC && !marked) {
        atomic_store_explicit(&marks->program_marks, true, memory_order_seq_cst);
        /* The automatic frames of a slow start must not use up what was meant for the program's. */
        marks_capture_frames(marks,
                             atomic_load_explicit(&marks->frames_asked_for, memory_order_relaxed));
    }
    bool captured = false;
    for (;;) {
        struct free_slot slot = find_free_slot(marks, ticks);
        if (kind == MARK_AUTOMATIC &&
            atomic_load_explicit(&marks->program_marks, memory_order_seq_cst)) {
            return 0;
        }
        if (!has_room(marks, kind, slot.index)) {
            if (kind < MARK_AUTOMATIC) {
                count_merged(marks, kind);
                atomic_store_explicit(&marks->merging, true, memory_order_relaxed);
            }
            return 0;
        }
        uint64_t start =
            slot.index ? marks_get(marks, slot.index - 1, ticks).ticks : marks->origin_ticks;
        uint64_t end = larger(larger(ticks, slot.horizon), start);
        captured = captured || take_capture(marks, kind);
        uint64_t spans = captured ? KEEP_CAPTURED : spans_for_length(marks, end - start);
        if (kind < MARK_AUTOMATIC && take_flag(&marks->merging)) {
            count_merged(marks, kind);
            kind = MARK_MERGED;
        }
        if (replace(marks, slot, end, spans << SPANS_SHIFT | kind)) {
            uint64_t count = slot.index + 1;
            atomic_compare_exchange_strong_explicit(&marks->count, &slot.index, count,
                                                    memory_order_seq_cst, memory_order_seq_cst);
            return count;
        }
    }
}

uint64_t marks_pass(struct marks *marks, uint64_t ticks)
{
    struct free_slot slot;
    do {
        slot = find_free_slot(marks, ticks);
    } while (slot.horizon < ticks && !replace(marks, slot, ticks, MARK_NONE));
    return slot.index;
}

struct mark marks_get(struct marks *marks, uint64_t index, uint64_t near_ticks)
{
    uint64_t slot =
        atomic_load_explicit(&marks->slots[index % MARK_CAPACITY], memory_order_seq_cst);
    return (struct mark){slot_ticks(slot, near_ticks), (enum mark_kind)(slot & KIND_MASK),
                         (enum span_keeping)(slot >> SPANS_SHIFT & SPANS_MASK)};
}
