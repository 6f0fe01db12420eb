/*
 * What the model answers. Every statistic is computed there: a viewer only draws.
 *
 * Keys of zones and paths are hashes of what they are, never 0, and so are the same in every
 * session, collector and recording. Names are valid UTF-8, but may hold control characters.
 */
#ifndef PROTOCOL_ANSWER_H
#define PROTOCOL_ANSWER_H

#include "protocol/calls.h"

#include <string.h>

enum answer_status {
    ANSWER_OK = 0,
    ANSWER_NO_SESSION = 1, /* no program has connected yet */
    ANSWER_NOT_FOUND = 2,  /* no such process, channel, zone or frame */
    ANSWER_REFUSED = 3,    /* the query cannot be answered as it is */
};

enum session_state {
    SESSION_LIVE = 0,
    SESSION_ENDED = 1,     /* it said goodbye */
    SESSION_LOST = 2,      /* its connection or recording ended without a goodbye */
    SESSION_CUT = 3,       /* its recording ends in the middle of a message */
    SESSION_CONTINUED = 4, /* its recording goes on in a piece that was not loaded */
};

struct distribution {
    uint64_t count;
    double mean, deviation, p50, p95, p99, max;
};

enum { CALL_P50, CALL_P95, CALL_P99, CALL_P999, CALL_PERCENTILES };

static const struct call_percentile_row {
    const char *name;  /* in budgets, after "call_", and in JSON */
    const char *title; /* to read */
    double share;
} CALL_PERCENTILE_ROWS[CALL_PERCENTILES] = {
    {"p50", "p50", 0.5}, {"p95", "p95", 0.95}, {"p99", "p99", 0.99}, {"p999", "p99.9", 0.999}};

/* Of a zone's outermost calls in the run. With a count of 0 they are absent. */
struct call_percentiles {
    uint64_t count;
    double at[CALL_PERCENTILES];
    /* In a stretch: how much more each could be, by the calls of the seconds that its ends cut. */
    double doubt[CALL_PERCENTILES];
};

struct channel_row {
    const char *name;
    uint32_t thread; /* 0 in a row that merges the channels of one name */
    uint32_t flags;  /* enum channel_flag */
    uint32_t live;   /* how many of its stacks are live */
    bool own_frames;
    double
        busy_share; /* of its time on a processor, or failing that in a zone, but never waiting */
};

struct session_row {
    uint64_t id;
    uint64_t parent;
    const char *name;
    const char *host;
    uint32_t pid;
    const char *command;
    uint64_t started_unix_ns;
    uint32_t state;
    uint64_t frames;
    uint64_t duration_ns;
    double frame_mean_ns;
    LIST(struct channel_row) channels; /* each name, then its live threads; only in `sessions` */
    uint64_t merged; /* for a row that stands for ended processes of one name: how many */
};

enum frame_mark {
    MARK_HITCH = 1 << 0,
    MARK_TIMELINE = 1 << 1,
    MARK_MESSAGE = 1 << 2,
    MARK_GAP = 1 << 3,     /* frames were lost on the way */
    MARK_STARTUP = 1 << 4, /* frame 0, but for that of a saved stretch */
    MARK_EMPTY = 1 << 5,   /* a column with no kept frame */
};

struct frame_info {
    uint64_t number;
    uint64_t start_unix_ns;
    uint64_t length_ns;
    uint32_t marks;
};

/* The largest part of a culprit's excess. */
enum reason {
    REASON_UNKNOWN, /* there is no culprit, or its CPU time was not measured */
    REASON_COMPUTING,
    REASON_MORE_CALLS,
    REASON_BLOCKED,
    REASON_PREEMPTED,
    REASON_FAULTS,
    REASON_LOCK,
    REASON_COUNT,
};

/* Why a frame took as long as it did. */
struct verdict {
    const char *sentence;
    double usual_ns;            /* the median length of the frames just before */
    const char *zone, *channel; /* the culprit's names; either can be empty */
    uint32_t reason;
    double excess_ns; /* the culprit's, over its usual */
};

struct zone_info {
    uint64_t key;
    const char *name; /* qualified as far as needed to be unique among the chosen sessions */
    const char *file;
    uint32_t line;
    uint32_t color;         /* 0xrrggbb */
    uint32_t kind;          /* enum zone_kind */
    uint32_t flags;         /* enum zone_flag */
    const char *plain_name; /* where `name` is qualified; else empty */
    uint64_t since_ns;      /* as in its definition; the latest, of several processes */
};

static inline const char *zone_plain_name(const struct zone_info *zone)
{
    return zone->plain_name && *zone->plain_name ? zone->plain_name : zone->name;
}

/* Whether it is a function on demand that was not on for all of the run. */
static inline bool zone_is_partial(const struct zone_info *zone)
{
    return zone->since_ns > 0 || (zone->flags & ZONE_SWITCHED_OFF);
}

/* A task is on no thread, so it has calls and their lengths, and nothing else. */
static inline bool zone_has_quantity(const struct zone_info *zone, uint32_t quantity)
{
    return !(zone->flags & ZONE_TASK) || quantity == QUANTITY_CALLS || quantity == QUANTITY_LONGEST;
}

/* The first of them, as many as fit an answer. */
struct partial_functions {
    LIST(struct zone_info) listed;
    uint32_t count;
};

/* Times count from the epoch. */
struct stretch_info {
    uint64_t asked_from_ns, asked_to_ns;
    uint64_t from_ns, to_ns; /* what the figures cover: whole frames, or periods of aged ones */
    bool has_aged;           /* then no zone has figures per frame */
};

struct summary {
    LIST(struct session_row) processes; /* the chosen ones, oldest first */
    uint32_t other_sessions;
    LIST(struct channel_row) channels; /* the chosen ones, merged by name */
    const char *clock;
    uint64_t cycles_per_second;
    bool cycles_estimated;

    uint64_t frames;
    bool automatic_frames;
    uint64_t lost_frames;
    uint64_t hitches;
    uint64_t first_kept_frame; /* the unbroken history; the worst frames can be older */
    uint64_t last_kept_frame;
    double duration_ns;
    struct distribution frame_ns;
    double recent_frame_ns; /* smoothed */

    double scope_ns;         /* the time that the figures cover: what shares are taken of */
    uint64_t scope_frames;   /* the frames that they add up; 1 where they are per frame */
    struct frame_info frame; /* for SCOPE_FRAME, that frame; else the newest */
    uint64_t culprit;        /* the key of the verdict's zone if it is one of the program's, or 0 */
    bool was_reset;
    bool kept_frames_only; /* percentiles, or a thread's totals, cover only the kept frames */

    uint64_t stalled_ns; /* since a live program's last mark, once that is unusually long; else 0 */
    double zone_cost_ns;
    double cost_share; /* the profiler's share of the program's CPU time so far, from 0 to 1 */
    LIST(struct problem) problems;

    /* Each is a clause that says what is missing, or empty. The second is of figures per frame. */
    const char *missing_from_totals, *missing_from_frames;
    uint64_t measured; /* the further measures that are known of any chosen channel */

    struct verdict verdict; /* for SCOPE_FRAME */
    /* Functions on demand that have been switched off, and those that came on after the start. */
    struct partial_functions functions_off, functions_late;
    struct stretch_info stretch; /* for SCOPE_STRETCH; the kept frames above are then its own */
    bool chose_functions;        /* on demand, so one that has no row may have run all the same */
    uint32_t function_choice;    /* then a number that like choices share */
    uint32_t leading;            /* among `processes`, the one whose frames the axis has */
};

/* Why the data cannot prove a figure, or NULL. */
static inline const char *summary_missing(const struct summary *summary, bool per_frame)
{
    const char *totals = summary->missing_from_totals;
    const char *frames = summary->missing_from_frames;
    return totals && *totals ? totals : per_frame && frames && *frames ? frames : NULL;
}

static inline bool summary_has_off(const struct summary *summary, const char *function)
{
    for (size_t i = 0; i < summary->functions_off.listed.count; i++) {
        if (strcmp(summary->functions_off.listed.items[i].name, function) == 0) {
            return true;
        }
    }
    return false;
}

/* With those that were merged. */
static inline uint64_t summary_process_count(const struct summary *summary)
{
    uint64_t count = 0;
    for (size_t i = 0; i < summary->processes.count; i++) {
        count += summary->processes.items[i].merged ? summary->processes.items[i].merged : 1;
    }
    return count;
}

/* As `duration_ns`, but what processes spent side by side counts once. */
double summary_elapsed_ns(const struct summary *summary);

struct zone_row {
    struct zone_info zone;
    struct figures figures;
    double heat;
    double call_mean_ns;
    double call_max_ns; /* of the frame or range; else of the run */
    uint32_t recursion; /* the deepest; 0 for a zone that never called itself */
    bool distorted;     /* its calls are so short that measuring them is much of their time */
    struct distribution per_frame_ns; /* of its hier time, over the frames in which it ran */
    struct figures over_median;       /* for SCOPE_FRAME, over its usual; negative if under */
    LIST(double) history;             /* for each column, its quantity in the column's frame */
    struct call_percentiles per_call_ns;
    double growth_bytes_per_s; /* of its live bytes, where they keep growing; else 0 */
};

struct histogram_bin {
    double from_ns, to_ns;
    uint64_t count;
};

/* A caller or a callee of the selected zone. A channel, as a caller, has the kind ZONE_OUTSIDE. */
struct edge_row {
    struct zone_info zone;
    struct figures figures;     /* of the calls along this edge */
    double share;               /* of the selected zone's hier time */
    struct figures over_median; /* over this edge's usual */
};

enum tree_mark {
    TREE_HAS_CHILDREN = 1 << 0,
    TREE_OPEN = 1 << 1,
    TREE_HOT = 1 << 2, /* on the path that TREE_HOTTEST opened */
};

/* Over a path's usual. It has no further measures, as a tree can have a million rows. */
struct path_excess {
    double self_ns, hier_ns, calls;
};

/*
 * Depth first, siblings by falling hier time. A row of depth 0 is a channel: its entry in
 * `tree_zones` has the channel's name and the kind ZONE_OUTSIDE, and its self time is (outside).
 * Channels go by their time in zones.
 */
struct tree_row {
    uint64_t path;
    uint64_t parent_path; /* 0 for a channel */
    uint32_t zone;        /* an index into tree_zones */
    uint32_t depth;
    uint32_t marks;
    struct figures figures;
    double child_calls; /* the calls that it made, recursive ones too */
    struct path_excess over_median;
};

/* Of the selected zone's calls, in a column. */
struct traffic {
    double calls_per_second, mean_ns, longest_ns;
};

/* One column of the frame axis. It shows its longest frame, and has the marks of all of them. */
struct column {
    struct frame_info frame;
    double zone_value; /* the selected zone's quantity in that frame */
    struct traffic traffic;
};

struct frame_cell {
    uint64_t zone; /* an index into frame_zones */
    uint64_t self_ns, hier_ns, calls;
};

struct counter_cell {
    const char *name;
    double last;
    uint32_t unit;
};

struct frame_row {
    struct frame_info frame;
    LIST(struct frame_cell) cells;      /* sorted and cut off as zone rows are */
    LIST(int64_t) values;               /* for each cell, the query's `quantities` */
    LIST(struct counter_cell) counters; /* those that were set in it */
};

#define ABSENT_VALUE INT64_MIN

struct lane {
    const char *name;
    uint32_t thread;
};

/* A waiter or a holder. The names are empty for one that is not known. */
struct lock_party {
    const char *zone;
    struct lane lane;
    uint64_t waits; /* in a lock's row: its part of the lock's */
    double wait_ns;
};

/* The locks of one name. A smoothed scope has those of the run. */
struct lock_row {
    uint64_t key;
    const char *name;
    uint64_t waits;
    double wait_ns, longest_ns;
    LIST(struct lock_party) waiters, holders; /* by falling time */
};

/* One wait: in a timeline, or one that goes on. */
struct lock_wait_row {
    const char *lock;
    struct lock_party waiter, holder;
    uint64_t offset_ns, length_ns;
    uint32_t waiter_lane, holder_lane; /* in a timeline: from 1, and 0 for one that has none */
    bool is_deadlocked;
};

struct reading_row {
    const char *name; /* of a counter */
    uint64_t offset_ns;
    double value;
    uint32_t unit;
};

/*
 * For SCOPE_FRAME that frame's, if it has one; else every kept one, page by page. Where it takes in
 * neighbours, every offset counts from the start of the first.
 */
struct timeline_row {
    struct frame_info frame;
    uint32_t process; /* an index into the summary's processes */
    uint32_t flags;   /* TIMELINE_CUT, TIMELINE_CAPTURED */
    LIST(struct lane) lanes;
    /* Here `channel` is an index into lanes and `zone` one into frame_zones. */
    LIST(struct span) spans; /* by lane, then by start, outer before inner */
    LIST(struct remark) notes;
    LIST(struct remark) messages;
    LIST(struct stall) stalls; /* in no order */
    LIST(struct crossing) crossings;
    LIST(struct reading_row) readings; /* by name, then by time */
    uint64_t first_frame;
    LIST(uint64_t) frame_ends_ns; /* of that one and those after it */
    uint64_t frame_offset_ns;     /* where `frame` starts */
    uint64_t length_ns;           /* to the end of the last frame, or of the GPU's work for it */
    LIST(struct lock_wait_row) lock_waits;
};

struct counter_row {
    const char *name;
    double last, min, max; /* for SCOPE_FRAME, `last` is its value at that frame */
    LIST(double) history;  /* for each column, its value at the column's frame */
    uint32_t unit;         /* enum counter_unit */
};

/* One channel. The newest session's come first; in each, main, and then by name in natural order.
 */
struct thread_row {
    const char *name;
    uint32_t thread; /* 0 for a channel that is no thread's own */
    uint64_t session;
    struct figures figures; /* self time is all of its time; it has no hier forms */
    double working_ns;      /* in zones that do not wait */
    /* For each column, shares of its time in that frame. `working` is -1 where it had none. */
    LIST(double) working, blocked, preempted;
};

struct message_row {
    uint64_t frame;
    uint64_t unix_ns;
    const char *channel;
    const char *text;
    uint64_t session; /* whose frame it is */
};

struct open_zone_row {
    struct lane lane;
    struct zone_info zone;
    uint32_t depth;
    uint64_t open_ns; /* for how long */
};

struct inner_zone_row {
    struct zone_info zone;
    struct figures figures; /* the further ones have no hier form */
    double usual_self_ns;
};

/* Its timeline has TIMELINE_OF_CALL, and its key for the number of a frame. */
struct slow_call_row {
    uint64_t key;
    struct zone_info zone;
    uint32_t flags; /* enum slow_call_flag */
    uint64_t start_unix_ns, length_ns;
    uint32_t pid;
    struct lane lane;
    const char *note;                  /* or else that of a kept call around it */
    struct verdict verdict;            /* against its zone's median call; a usual of 0 is none */
    LIST(struct inner_zone_row) zones; /* by falling self time, its own among them */
    uint64_t waiting_ns;               /* of a task: the time in which it was in no scope */
};

/* Which rows of a longer list came. */
struct window {
    uint32_t offset;
    uint32_t total;
};

struct answer {
    uint64_t id;
    uint32_t status;
    const char *error; /* for any other status than ANSWER_OK, one line that names the cause */
    struct summary summary;
    LIST(struct session_row) sessions; /* newest first; comes with every status */

    LIST(struct zone_row) zones; /* those that ran, (overflow) among them */
    struct window zone_window;
    LIST(struct zone_row) own_rows; /* (outside) and (iprof), where they have time */

    struct zone_row selected; /* its key is 0 where the query selects no known zone */
    LIST(struct histogram_bin) histogram;
    LIST(struct edge_row) callers; /* both by falling hier time; direct recursion is in both */
    LIST(struct edge_row) callees;

    LIST(struct tree_row) tree;
    struct window tree_window;
    LIST(struct zone_info) tree_zones;

    LIST(struct column) columns; /* as many as the axis has, oldest first */
    LIST(struct frame_row) frames;
    LIST(struct timeline_row) timelines;
    LIST(struct zone_info) frame_zones;

    LIST(struct counter_row) counters;
    LIST(struct message_row) messages; /* newest first */
    struct window message_window;
    LIST(struct open_zone_row) open_zones;

    struct bytes recording; /* the pages, put end to end, are a recording of the chosen sessions */
    uint64_t next_cursor;

    /* What TREE_HOTTEST or TREE_TO_ZONE opened, outermost first, and then the path they led to. */
    LIST(uint64_t) opened_paths;

    LIST(struct thread_row) threads;
    LIST(struct histogram_bin) call_histogram; /* of the selected zone's calls */
    LIST(struct slow_call_row) slow_calls;
    struct window slow_call_window;
    double growth_over_ns; /* the time that growth was judged over; 0 where it is too short */

    LIST(struct lock_row) locks; /* by falling time */
    bool locks_are_partial; /* the stretch has frames that have aged out, and they lack those */
    LIST(struct lock_wait_row) lock_waits; /* at the last heartbeat; the deadlocked first */
};

extern const struct schema answer_schema;

#endif
