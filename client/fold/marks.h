/*
 * The instants at which frames end, shared by all channels. Any thread can add one without a lock.
 *
 * The next free slot holds a horizon: the latest time that any fold has passed. A mark replaces it
 * in one step and is never earlier, so no channel learns of a cut that is already behind it.
 */
#ifndef CLIENT_FOLD_MARKS_H
#define CLIENT_FOLD_MARKS_H

#include "client/base/clock.h"
#include "client/fold/turns.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum mark_kind {
    MARK_NONE,
    /* The program's. */
    MARK_FRAME,
    MARK_DISCARD,
    MARK_MERGED, /* a frame mark that also ends frames for whose marks there was no room */
    /* The client's own. */
    MARK_AUTOMATIC,
    MARK_LAST,   /* at exit or iprof_stop */
    MARK_RESUME, /* drops the time for which profiling was stopped */
};

/* Which spans the folds keep of a frame. */
enum span_keeping {
    KEEP_NONE,
    KEEP_LONGEST, /* it is no hitch, but may be among the worst of the run */
    KEEP_ALL,
    KEEP_CAPTURED,
};

struct mark {
    uint64_t ticks;
    enum mark_kind kind;
    enum span_keeping spans;
};

static inline bool mark_drops_frame(struct mark mark)
{
    return mark.kind == MARK_DISCARD || mark.kind == MARK_RESUME;
}

enum { MARK_CAPACITY = 1 << 17 };

/* Slots and `count` are sequentially consistent. The rest are hints, and relaxed, unless noted. */
struct marks {
    uint64_t origin_ticks;
    struct calibration first_calibration;
    _Atomic double ns_per_tick;           /* 0 until the worker has measured the clock */
    _Atomic uint64_t keep_calls_over_ns;  /* where there are no frames; or 0 */
    _Atomic uint64_t new_slow_zone_ticks; /* what a zone needs for its slowest calls to be kept */
    _Atomic uint64_t count;
    _Atomic uint64_t sealed; /* every channel is past this many; released, and acquired to reuse */
    _Atomic uint64_t merged; /* frames whose marks were dropped, for the worker to take */
    _Atomic uint64_t keep_all_over_ticks, keep_longest_over_ticks;
    _Atomic uint32_t frames_to_capture;
    _Atomic uint32_t frames_asked_for; /* which start again at the program's first mark */
    _Atomic double ticks_per_ns;       /* for readings of CPU time, and 0 where none are taken */
    _Atomic bool merging;
    _Atomic bool program_marks; /* sequentially consistent, to order it with the slots */
    _Atomic bool capture;
    _Atomic bool timelines_off;
    _Atomic int64_t unsent_bytes; /* what folds have cut and the worker has not yet taken */
    struct turns turns;
    _Atomic uint64_t slots[MARK_CAPACITY];
};

/* A late channel counts ns. A fold's time starts at the origin, and earlier stamps would be lost.
 */
static inline uint64_t late_stamp(const struct marks *marks, uint64_t monotonic_ns)
{
    return marks->origin_ticks + monotonic_ns;
}

/* Returns how many marks there are with it, or 0 where it was not added. */
uint64_t marks_add(struct marks *marks, enum mark_kind kind, uint64_t ticks);

/* Has the next `count` frames captured, starting with the one that is running. */
void marks_capture_frames(struct marks *marks, uint32_t count);

/* Promises that no later mark is before `ticks`, and returns how many marks there are. */
uint64_t marks_pass(struct marks *marks, uint64_t ticks);

/* A mark from the one before `sealed` on. `near_ticks` is any time within months of it. */
struct mark marks_get(struct marks *marks, uint64_t index, uint64_t near_ticks);

#endif
