/*
 * The instants at which frames end, shared by all channels. Any thread can add one without a lock.
 *
 * The next free slot holds a horizon: the latest time that any fold has passed. A mark replaces it
 * in one step and is never earlier, so no channel learns of a cut that is already behind it.
 */
#ifndef CLIENT_FOLD_MARKS_H
#define CLIENT_FOLD_MARKS_H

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

struct mark {
    uint64_t ticks;
    enum mark_kind kind;
    bool keep_spans; /* its timeline may be wanted */
    bool captured;
};

enum { MARK_CAPACITY = 1 << 17 };

/* Slots and `count` are sequentially consistent. The rest are hints, and relaxed, unless noted. */
struct marks {
    uint64_t origin_ticks;
    _Atomic uint64_t count;
    _Atomic uint64_t sealed; /* every channel is past this many; released, and acquired to reuse */
    _Atomic uint64_t merged; /* frames whose marks were dropped, for the worker to take */
    _Atomic uint64_t keep_spans_over_ticks;
    _Atomic double ticks_per_ns; /* for readings of CPU time, and 0 where none are taken */
    _Atomic bool merging;
    _Atomic bool program_marks; /* sequentially consistent, to order it with the slots */
    _Atomic bool capture;
    _Atomic bool timelines_off;
    _Atomic int64_t unsent_bytes; /* what folds have cut and the worker has not yet taken */
    _Atomic uint64_t slots[MARK_CAPACITY];
};

/* Returns how many marks there are with it, or 0 where it was not added. */
uint64_t marks_add(struct marks *marks, enum mark_kind kind, uint64_t ticks);

/* Promises that no later mark is before `ticks`, and returns how many marks there are. */
uint64_t marks_pass(struct marks *marks, uint64_t ticks);

/* A mark from the one before `sealed` on. `near_ticks` is any time within months of it. */
struct mark marks_get(struct marks *marks, uint64_t index, uint64_t near_ticks);

#endif
