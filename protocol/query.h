/* What a viewer asks. One query can ask for several parts, which then show the same instant. */
#ifndef PROTOCOL_QUERY_H
#define PROTOCOL_QUERY_H

#include "protocol/greeting.h"
#include "protocol/measure.h"

/* Each names the members of struct answer that it fills. The summary always comes. */
enum query_part {
    PART_ZONES = 1 << 0,       /* zones, own_rows */
    PART_PERCENTILES = 1 << 1, /* per_frame_ns and the differences from the median, in zone rows */
    PART_ROW_HISTORY = 1 << 2, /* history, in zone rows: sparklines and the heat map */
    PART_DETAIL = 1 << 3,      /* selected, histogram, call_histogram */
    PART_CALL_GRAPH = 1 << 4,  /* selected, callers, callees */
    PART_TREE = 1 << 5,        /* tree, tree_zones */
    PART_GRAPH = 1 << 6,       /* columns */
    PART_SESSIONS = 1 << 7,    /* sessions: all of them, not only the chosen ones */
    PART_FRAMES = 1 << 8,      /* frames, frame_zones, next_cursor */
    PART_TIMELINES = 1 << 9,   /* timelines, frame_zones, next_cursor */
    PART_COUNTERS = 1 << 10,   /* counters, with history where the query has columns */
    PART_MESSAGES = 1 << 11,   /* messages */
    PART_OPEN_ZONES = 1 << 12, /* open_zones */
    PART_RECORDING = 1 << 13,  /* recording, next_cursor */
    PART_THREADS = 1 << 14,    /* threads: all of them, with shares for those in the window */

    PART_CALL_PERCENTILES = 1 << 20, /* per_call_ns, in zone rows */
    PART_SLOW_CALLS = 1 << 21,       /* slow_calls */
    PART_GROWTH = 1 << 22, /* ranks zone rows by growth_bytes_per_s, with floors for a history */
    PART_CALL_TIMELINES = 1 << 23, /* timelines, frame_zones: those of slow calls, not of frames */
    PART_TRAFFIC = 1 << 24, /* with PART_GRAPH: traffic, in columns, where there are no frames */
    PART_LOCKS = 1 << 26,   /* locks, lock_waits */
    PART_SORTED_LANES = 1 << 27, /* main first, then in natural order */
};

/* Which time the figures cover. */
enum query_scope {
    SCOPE_RUN = 0,      /* totals of the whole run, or since this viewer's reset */
    SCOPE_SMOOTHED = 1, /* per frame, at the speed `smoothing` */
    SCOPE_FRAME = 2,    /* the one frame that `frame` and `seek` lead to */
    SCOPE_RANGE = 3,    /* totals of the kept frames from `frame` to `last_frame` */
    SCOPE_STRETCH = 4,  /* totals of the frames that start between `from` and `to` */
};

/* The start and the end are those of the chosen sessions together. */
enum time_anchor { TIME_OPEN = 0, AFTER_START = 1, BEFORE_END = 2, AFTER_EPOCH = 3 };

struct time_bound {
    uint32_t anchor;
    uint64_t ns;
};

/* The answer's summary says where a seek ended. All but SEEK_EXACT stay put at either end. */
enum query_seek {
    SEEK_EXACT = 0,
    SEEK_STEP = 1, /* `step` kept frames on from `frame`, or back; with 0, the nearest kept one */
    SEEK_LATEST = 2,
    SEEK_WORST = 3,    /* the worst frame, or with `step`, the one that many ranks below it */
    SEEK_HITCH = 4,    /* the next hitch after `frame`, or before it for a negative `step` */
    SEEK_TIMELINE = 5, /* likewise, the next frame that has a timeline */
};

enum query_tree {
    TREE_ALL = 0,     /* every path at or over `min_share` */
    TREE_OPENED = 1,  /* channels, and the children of `open_paths` */
    TREE_HOTTEST = 2, /* as TREE_OPENED, with the hottest path below `path` open too */
    TREE_TO_ZONE = 3, /* as TREE_OPENED, with the way to the hottest path of `zone` open too */
};

/* Which slow calls come. In a list of several zones, a call stands for those inside it. */
enum query_calls {
    CALLS_NONE = 0,
    CALLS_OF_ZONE = 1,    /* the selected zone's, longest first */
    CALLS_OVER_USUAL = 2, /* those furthest over their zone's usual, but for wait zones */
    CALLS_OVER_LIMIT = 3, /* those over the limit that IPROF_TIMELINE set */
};

struct selection {
    const char *process; /* a name, a pid or "all"; empty for the newest session */
    uint64_t session;    /* one session by its id; overrides `process` */
    const char *channel; /* a name or a glob; empty for all */
    uint32_t thread;     /* one live thread by its id; overrides `channel` */
};

/* The frame axis of graphs. With several sessions chosen, it is that of the newest. */
struct axis {
    uint32_t columns;
    uint32_t frames_per_column; /* 0 means 1; column edges are at multiples of it */
    uint64_t end;               /* one past the last frame to show; 0 for the newest */
};

/* All zero, with PART_ZONES, asks for the newest session's totals by self time. */
struct query {
    uint64_t id; /* comes back in the answer */
    uint32_t parts;
    struct selection selection;

    uint32_t scope;
    uint32_t smoothing;
    uint64_t frame;
    uint64_t last_frame;
    uint32_t seek;
    int64_t step;
    bool reset; /* first restart the totals and smoothing, for this viewer alone */

    uint32_t quantity; /* what rows are sorted by, and what heat and histories are of */
    double min_self_ns;
    double min_hier_ns;
    const char *filter; /* only rows whose name holds this, in any letter case */

    /* The window of zone rows, tree rows and messages. A limit of 0 means all. */
    uint32_t offset;
    uint32_t limit;
    bool reveal; /* move the window as little as needed to hold `zone`, or in a tree `path` */
    LIST(uint64_t) held_order; /* zones that keep this order in the window, whatever they measure */

    uint64_t zone;         /* the selected zone's key, or 0 */
    const char *zone_name; /* or its name; a name that no zone has is an error */

    uint32_t tree;
    uint64_t root_path; /* only this path and what is below it; 0 for all channels */
    uint64_t path;      /* the selected path's key, or 0 */
    LIST(uint64_t) open_paths;
    double min_share; /* of the root's time in zones, from 0 to 1 */

    struct axis axis;
    uint32_t row_columns; /* row histories cover only this many of the last columns; 0 for all */

    /* The part of a timeline to send, and the shortest span that is worth sending singly. */
    uint64_t window_offset_ns;
    uint64_t window_length_ns; /* 0 for the whole frame */
    uint64_t resolution_ns;

    uint64_t cursor; /* 0, then each answer's next_cursor until that is 0 */

    bool whole_run; /* answer as if this viewer had made no reset */

    /* The quantities to show. Frame rows have them as `values`; figures always have all. */
    LIST(uint64_t) quantities;

    /* A frame's timeline also takes in up to this many on either side, as far as they have one. */
    uint32_t neighbours;

    bool waits_last;       /* wait zones come after all others, whatever they measure */
    uint32_t call_columns; /* a bit for each per-call percentile that is to be shown */

    uint32_t calls;
    bool recent_calls; /* only those of the last ten minutes */
    uint64_t call;     /* the key of the one to reveal, whose timeline alone then comes; or 0 */

    struct time_bound from, to;
    /*
     * What the cut-offs hide goes to the caller's own figures, and a channel has no others. A path
     * also stays if it has `min_share` of one of the `quantities`.
     */
    bool merges_hidden;
};

enum { MAX_NEIGHBOURS = 16 };

extern const struct schema query_schema;

#endif
