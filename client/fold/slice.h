/* What a fold hands to the worker: changes to its call paths, and slices of time. All in ticks. */
#ifndef CLIENT_FOLD_SLICE_H
#define CLIENT_FOLD_SLICE_H

#include "client/base/names.h"
#include "protocol/measure.h"

/* A channel numbers its own call paths. Path 0 is the parent of its roots, one for each name. */
enum { NO_PATH = 0 };

enum path_change_kind {
    PATH_ADDED,   /* the next path: its parent, and its name */
    ROOT_RENAMED, /* a root, and its new name */
    ROOT_OWNED,   /* a root, its flags, thread and measures, and since when */
};

struct path_change {
    uint16_t kind;
    uint16_t flags;
    uint32_t path;
    union {
        uint32_t thread;
        uint32_t calling_function; /* that of a new path's parent, or 0 for a manual zone */
    };
    uint32_t measured;
    union {
        struct name *name;
        uint64_t since;
    };
};

/* What every call adds to. The further measures, which few paths have, are kept apart. */
struct tally {
    uint64_t self;
    uint64_t calls;
    uint64_t longest;
    uint64_t recursive_calls;
    uint32_t deepest;
    union {
        uint32_t path;    /* in a slice */
        uint32_t further; /* in a path: the number of its further tally, from 1, or 0 */
    };
};

struct further_tally {
    uint64_t path;
    uint64_t of[SPARSE_MEASURES];
};

static inline void tally_recursion(struct tally *tally, uint32_t level)
{
    tally->recursive_calls++;
    tally->deepest = level > tally->deepest ? level : tally->deepest;
}

/* With NO_PATH it is a stall, and has its measure for a depth. */
struct kept_span {
    uint64_t start;
    uint64_t length;
    uint32_t path;
    uint32_t depth;
};

struct counter_tally {
    struct name *name;
    uint64_t set_at;
    double last, min, max;
};

struct kept_text {
    uint64_t at;
    uint32_t size; /* of all this, padded so that the next one is aligned */
    uint32_t use;
    uint32_t root;
    uint32_t depth;
    char text[];
};

enum slice_kind {
    SLICE_FRAME,      /* of the program's frame */
    SLICE_OWN_FRAME,  /* a frame of the channel's own */
    SLICE_OWN_REST,   /* the time after the last of those */
    SLICE_LATE_FRAME, /* in ns: more for a frame of the program's that has already ended */
};

/* Its tallies, further tallies, spans, counters and texts follow it in memory, in that order. */
struct slice {
    uint64_t mark; /* the index of the mark that ends the frame which it belongs to, or lies in */
    uint64_t start, end;
    uint32_t kind;
    uint32_t root;
    uint32_t tally_count, further_count, span_count, counter_count, text_bytes;
    uint32_t open_depth; /* how many calls are open at its end, where it has spans */
    bool spans_cut;
    bool is_own_mark; /* the channel's thread ended the frame */
};

static inline struct tally *slice_tallies(struct slice *slice)
{
    return (struct tally *)(slice + 1);
}

/* In the order of the tallies, each of whose paths has one or none. */
static inline struct further_tally *slice_further(struct slice *slice)
{
    return (struct further_tally *)(slice_tallies(slice) + slice->tally_count);
}

static inline struct kept_span *slice_spans(struct slice *slice)
{
    return (struct kept_span *)(slice_further(slice) + slice->further_count);
}

static inline struct counter_tally *slice_counters(struct slice *slice)
{
    return (struct counter_tally *)(slice_spans(slice) + slice->span_count);
}

static inline char *slice_texts(struct slice *slice)
{
    return (char *)(slice_counters(slice) + slice->counter_count);
}

/* The text after `text`, or with NULL the first. NULL past the last. */
static inline const struct kept_text *slice_next_text(struct slice *slice,
                                                      const struct kept_text *text)
{
    const char *next = text ? (const char *)text + text->size : slice_texts(slice);
    return next < slice_texts(slice) + slice->text_bytes ? (const void *)next : NULL;
}

static inline size_t slice_size(const struct slice *slice)
{
    return sizeof *slice + slice->tally_count * sizeof(struct tally) +
           slice->further_count * sizeof(struct further_tally) +
           slice->span_count * sizeof(struct kept_span) +
           slice->counter_count * sizeof(struct counter_tally) + slice->text_bytes;
}

#endif
