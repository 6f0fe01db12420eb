/* What a fold hands to the worker: changes to its call paths, and slices of time. All in ticks. */
#ifndef CLIENT_FOLD_SLICE_H
#define CLIENT_FOLD_SLICE_H

#include "client/base/names.h"

/* A channel numbers its own call paths. Path 0 is the parent of its roots, one for each name. */
enum { NO_PATH = 0 };

enum path_change_kind {
    PATH_ADDED,   /* the next path: its parent, and its name */
    ROOT_RENAMED, /* a root, and its new name */
    ROOT_OWNED,   /* a root, its flags, its thread and since when */
};

struct path_change {
    uint16_t kind;
    uint16_t flags;
    uint32_t path;
    uint32_t thread;
    union {
        struct name *name;
        uint64_t since;
    };
};

struct tally {
    uint64_t self;
    uint64_t calls;
    uint64_t longest;
    uint64_t recursive_calls;
    uint32_t deepest;
    uint32_t path; /* in a slice */
};

static inline void tally_recursion(struct tally *tally, uint32_t level)
{
    tally->recursive_calls++;
    tally->deepest = level > tally->deepest ? level : tally->deepest;
}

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

/* Its tallies, spans, counters and texts follow it in memory, in that order. */
struct slice {
    uint64_t mark; /* the index of the mark that ends the frame which it belongs to, or lies in */
    uint64_t start, end;
    uint32_t kind;
    uint32_t root;
    uint32_t tally_count, span_count, counter_count, text_bytes;
    bool spans_cut;
};

static inline struct tally *slice_tallies(struct slice *slice)
{
    return (struct tally *)(slice + 1);
}

static inline struct kept_span *slice_spans(struct slice *slice)
{
    return (struct kept_span *)(slice_tallies(slice) + slice->tally_count);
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
           slice->span_count * sizeof(struct kept_span) +
           slice->counter_count * sizeof(struct counter_tally) + slice->text_bytes;
}

#endif
