/*
 * What a fold keeps to know single calls: their lengths, and what ran inside the slowest.
 *
 * Each call that ends goes into a log, which is all that the quick loops do for it. After a run of
 * events, call_counts.c bins the lengths and looks for slow ones. A call ends after everything
 * inside it, so that stands right before it in the log, and call_capture.c copies it from there.
 * The log is emptied whenever no zone is open. Under a long call it is compacted instead: its
 * entries are summed by path, and only the longer ones stay for the timeline.
 *
 * Times are in ticks. Those in the log stand still during pauses, as `started` of an open call
 * does.
 */
#ifndef CLIENT_FOLD_CALL_LOG_H
#define CLIENT_FOLD_CALL_LOG_H

#include "client/base/array.h"
#include "client/base/problems.h"
#include "client/fold/length_counts.h"
#include "client/fold/slice.h"

/* In the place of a level, for an entry that is no call. */
enum {
    LOG_NOTE = 1 << 30, /* its length is the offset of its text */
    LOG_PAUSE,
    LOG_BLOCKED,
    LOG_PREEMPTED,
    LOG_LOCK_WAIT,
    LOG_FAULTS, /* its length is their number */
};

/* The level of a call of which this is only a piece, as it was suspended. */
enum { LEVEL_OF_A_PIECE = 1 << 29 };

struct log_entry {
    uint64_t start, length;
    uint32_t path, level;
};

static inline bool log_entry_is_call(const struct log_entry *entry)
{
    return entry->level < LOG_NOTE;
}

static inline bool log_entry_has_hier(const struct log_entry *entry)
{
    return entry->level == 1 || entry->level == LEVEL_OF_A_PIECE;
}

/* What one path had of a call. */
struct inner_sum {
    uint64_t start; /* of the innermost call that was open around it */
    uint64_t calls, hier, self, blocked, preempted, faults, lock_wait, paused;
    uint32_t path;
};

struct logged_path {
    uint64_t zone;      /* the address of its name; 0 before it is known; or UNCOUNTED */
    uint64_t slow_from; /* no shorter call can be among the slowest of this minute */
    uint32_t sum;       /* where its inner_sum was last, which says nothing if another is there */
};

enum { UNCOUNTED = 1 }; /* an instrumented function, or a zone inside itself */

/* Its sums, spans and notes follow it in memory, with times that count from its start. */
struct captured_call {
    uint64_t start, length;
    struct name *zone;
    uint64_t minute;
    uint32_t size;  /* of all that */
    uint32_t flags; /* enum slow_call_flag */
    uint32_t path, thread, measured;
    uint32_t sum_count, span_count, note_count;
};

static inline struct inner_sum *captured_sums(struct captured_call *call)
{
    return (struct inner_sum *)(call + 1);
}

static inline struct kept_span *captured_spans(struct captured_call *call)
{
    return (struct kept_span *)(captured_sums(call) + call->sum_count);
}

/* Each has a path for its `root`. The latest comes first. */
static inline struct kept_text *captured_notes(struct captured_call *call)
{
    return (struct kept_text *)(captured_spans(call) + call->span_count);
}

struct call_log {
    struct buffer entries;
    size_t counted;     /* the first so many have been binned */
    size_t summed;      /* and these are in `sums` */
    size_t limit_bytes; /* of entries and notes, at which they are compacted */
    struct buffer notes;
    struct buffer sums;  /* by rising start */
    struct buffer paths; /* struct logged_path */
    bool has_zones;      /* only then do instrumented functions, stalls and notes go in */
    double ns_per_tick;
    uint64_t minute; /* that `slow_from` holds for */

    /* For the worker. What follows the finished bytes is of a frame that may yet be discarded. */
    struct length_counts lengths;
    struct buffer captured;
    size_t finished_captured;
    bool is_frame_kept;         /* as its mark has shown already */
    uint64_t shortest_captured; /* rises where a frame has too many */
    size_t thinned_bytes;       /* what was left of them then */
    uint32_t over_limit_count;
};

static inline void call_log_add(struct call_log *log, struct log_entry entry)
{
    if (log->has_zones) {
        struct log_entry *place = array_extend(&log->entries, sizeof entry);
        if (place) {
            *place = entry;
        } else {
            problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        }
    }
}

void call_log_init(struct call_log *log);
void call_log_release(struct call_log *log);
void call_log_add_note(struct call_log *log, uint64_t at, uint32_t path, const char *text);

/* The path's sum among those from number `first` on. `sums` has room to add it. */
struct inner_sum *call_log_sum(struct call_log *log, size_t first, uint32_t path, uint64_t start);

/* The same without adding one: NULL. */
static inline struct inner_sum *call_log_find_sum(const struct call_log *log, size_t first,
                                                  uint32_t path)
{
    size_t at = ITEMS(struct logged_path, log->paths)[path].sum;
    struct inner_sum *sums = ITEMS(struct inner_sum, log->sums);
    return at >= first && at < COUNT(struct inner_sum, log->sums) && sums[at].path == path
               ? sums + at
               : NULL;
}

static inline void inner_sum_add_entry(struct inner_sum *sum, const struct log_entry *entry)
{
    if (log_entry_is_call(entry)) {
        sum->calls++;
        sum->hier += log_entry_has_hier(entry) ? entry->length : 0;
        return;
    }
    sum->blocked += entry->level == LOG_BLOCKED ? entry->length : 0;
    sum->preempted += entry->level == LOG_PREEMPTED ? entry->length : 0;
    sum->faults += entry->level == LOG_FAULTS ? entry->length : 0;
    sum->lock_wait += entry->level == LOG_LOCK_WAIT ? entry->length : 0;
    sum->paused += entry->level == LOG_PAUSE ? entry->length : 0;
}

void inner_sum_add(struct inner_sum *sum, const struct inner_sum *other);

#endif
