#include "client/fold/marks.h"

#include "client/base/order.h"
#include "client/base/problems.h"

/* A slot: the low 58 bits of the time, then the lap, the flags and the kind. */
enum {
    KIND_MASK = 7,
    KEEP_SPANS_BIT = 1 << 3,
    CAPTURED_BIT = 1 << 4,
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
    return near +
           (uint64_t)((int64_t)((slot >> TICKS_SHIFT << TICKS_SHIFT) - (near << TICKS_SHIFT)) /
                      (1 << TICKS_SHIFT));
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

uint64_t marks_add(struct marks *marks, enum mark_kind kind, uint64_t ticks)
{
    bool marked = atomic_load_explicit(&marks->program_marks, memory_order_seq_cst);
    if (kind < MARK_AUTOMATIC && !marked) {
        atomic_store_explicit(&marks->program_marks, true, memory_order_seq_cst);
    }
    uint64_t flags = 0;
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
        if (take_flag(&marks->capture)) {
            flags |= CAPTURED_BIT | KEEP_SPANS_BIT;
        }
        if (end - start >=
            atomic_load_explicit(&marks->keep_spans_over_ticks, memory_order_relaxed)) {
            flags |= KEEP_SPANS_BIT;
        }
        if (kind < MARK_AUTOMATIC && take_flag(&marks->merging)) {
            count_merged(marks, kind);
            kind = MARK_MERGED;
        }
        if (replace(marks, slot, end, flags | kind)) {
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
                         slot & KEEP_SPANS_BIT, slot & CAPTURED_BIT};
}
