/*
 * What a profiled program sends after its hello, which is also what a recording holds.
 *
 * Zones, channels, nodes and counters each have ids that count up from 1. They are defined in
 * order, before their first use, and again on every connection. See docs/protocol.md.
 */
#ifndef PROTOCOL_STREAM_H
#define PROTOCOL_STREAM_H

#include "protocol/greeting.h"
#include "protocol/locks.h"
#include "protocol/measure.h"

enum zone_kind {
    ZONE_NAMED = 0,    /* one zone for each name */
    ZONE_FUNCTION = 1, /* one zone for each name, signature, file and line */
    ZONE_OWN_COST = 2, /* (iprof): time that the client took from the program */
    ZONE_OVERFLOW = 3, /* (overflow): stands in for what is past a limit */
    ZONE_OUTSIDE = 4,  /* (outside): only in answers; a stream has it as a root node's self time */
};

enum zone_flag {
    ZONE_WAIT = 1 << 0,
    ZONE_GPU = 1 << 1,          /* never the same zone as one without this flag */
    ZONE_COMPILED = 1 << 2,     /* put there by the compiler */
    ZONE_SWITCHED_OFF = 1 << 3, /* a function on demand, whose totals have gone to its callers */
    ZONE_TASK = 1 << 5, /* it has calls but no time, and is never the same as one that is no task */
    ZONE_COLORED = 1 << 16,             /* only in answers: the program chose its colour */
    ZONE_HIER_IS_LOWER_BOUND = 1 << 17, /* only in answers: callees may be under (overflow) */
};

/* Sent again when a function is switched. */
struct zone_definition {
    uint32_t id;
    uint32_t kind;
    uint32_t flags;
    const char *name;
    const char *signature; /* a function's full name where it has one: "void a::f(int)" */
    const char *file;
    uint32_t line;
    uint32_t color;    /* 0x1rrggbb, or 0 to derive one from the name */
    uint64_t since_ns; /* of a function on demand that came on after the start: when, or else 0 */
};

/* As `since_ns`: it came on late in the process that this one was forked from. */
enum { SINCE_BEFORE_THE_FORK = 1 };

enum channel_flag {
    CHANNEL_LIVE = 1 << 0,   /* its thread runs, or it is open */
    CHANNEL_CUSTOM = 1 << 1, /* not a thread's own */
    CHANNEL_REALTIME = 1 << 2,
    CHANNEL_LATE = 1 << 3,   /* its samples come in late frames: the GPU */
    CHANNEL_REUSED = 1 << 4, /* its nodes also hold earlier threads of the same name */
};

/* Sent again whenever a field changes. */
struct channel_definition {
    uint32_t id;
    uint32_t flags;
    const char *name;
    uint32_t thread;   /* the system's id of the thread that has it, or 0 */
    uint64_t since_ns; /* when that thread got it */
    uint64_t measured; /* the set of further measures that are taken on it */
};

struct node_definition {
    uint64_t parent; /* a smaller id, or 0 for the one root node of a channel */
    uint64_t zone;   /* for a root node, its channel */
};

struct node_definitions {
    uint32_t first_id;
    LIST(struct node_definition) nodes;
};

enum counter_unit { COUNTER_PLAIN, COUNTER_IN_BYTES, COUNTER_IN_SECONDS, COUNTER_IN_PERCENT };

/* "" for none, and for one of a later release. */
static inline const char *counter_unit_name(uint32_t unit)
{
    return unit == COUNTER_IN_BYTES     ? "bytes"
           : unit == COUNTER_IN_SECONDS ? "seconds"
           : unit == COUNTER_IN_PERCENT ? "percent"
                                        : "";
}

/* Sent again when its unit changes. */
struct counter_definition {
    uint32_t id;
    const char *name;
    uint32_t unit;
};

struct sample {
    int64_t node_step; /* this node's id less that of the sample before it in the message */
    uint64_t self_ns;
    uint64_t calls;      /* with the recursive ones */
    uint64_t longest_ns; /* of the outermost calls that ended in the frame */
};

/* A further measure's value for a node, which need not have a sample. One that is 0 is left out. */
struct further_value {
    uint64_t node;
    uint64_t measure;
    uint64_t value;
};

/* For a node whose zone called itself directly. The node also has a sample in the frame. */
struct recursion {
    uint64_t node;
    uint64_t calls;   /* those of the sample's calls that the zone made itself */
    uint64_t deepest; /* the most calls open at once, the outermost included */
};

struct counter_sample {
    uint32_t counter;
    double last, min, max;
};

/* A message of the program's, or a note on the span that is open at that depth and time. */
struct remark {
    uint32_t channel;
    uint64_t offset_ns; /* from the start of the frame */
    const char *text;
    uint32_t depth;
};

/* What a frame measured or, in a snapshot, the whole run so far. */
struct measures {
    LIST(struct sample) samples;
    LIST(struct recursion) recursions;
    LIST(struct counter_sample) counters;
    LIST(struct further_value) further;
};

/* Lists those of a node's values, by measure, that travel in `further`. It has room for them. */
static inline void measures_add_further(struct measures *measures, uint32_t node,
                                        const uint64_t values[MEASURE_COUNT])
{
    for (unsigned measure = FIRST_SPARSE_MEASURE; measure < MEASURE_COUNT; measure++) {
        if (values[measure]) {
            measures->further.items[measures->further.count++] =
                (struct further_value){node, measure, values[measure]};
        }
    }
}

enum stream_flag {
    STREAM_MORE = 1 << 0, /* the next message continues this one: nothing counts before the last */

    FRAME_AUTOMATIC = 1 << 1,  /* cut by the client, as the program has not marked one yet */
    FRAME_UNFINISHED = 1 << 2, /* the time after the last mark: it counts in the totals only */
    FRAME_LATE = 1 << 3,   /* adds values that came late to the earlier frame with this number */
    FRAME_STEADY = 1 << 4, /* holds no start-up though its number is 0, as in a saved stretch */

    TIMELINE_LATE = FRAME_LATE, /* adds a late channel's spans, which can end after the frame */
    TIMELINE_CUT = 1 << 4,      /* some spans are missing */
    TIMELINE_CAPTURED = 1 << 5, /* the program asked for it */
};

struct frame {
    uint32_t flags;
    uint64_t sequence; /* counts a session's frames of every kind and series, from 1 */
    uint32_t series;   /* 0, or the channel that marked the frame itself */
    uint64_t number;   /* from 0 in its series, and from 0 again at the program's first mark */
    uint64_t start_ns;
    uint64_t length_ns;
    struct measures measures;
    LIST(struct remark) messages;
    uint32_t channel; /* in the last part: that of the thread which marked its end, or 0 */
    LIST(struct lock_wait) locks;
};

static inline bool frame_holds_startup(const struct frame *frame)
{
    return frame->number == 0 && !(frame->flags & FRAME_STEADY);
}

struct series_total {
    uint64_t series;
    uint64_t frames;      /* the number that its next frame gets */
    uint64_t automatic;   /* 1 while the program has marked none */
    uint64_t duration_ns; /* of all its frames, automatic and unfinished ones too */
};

/* Absolute totals, which replace the collector's. Frames up to `sequence` then only fill history.
 */
struct snapshot {
    uint32_t flags;
    uint64_t sequence;
    LIST(struct series_total) series;
    struct measures measures;
    LIST(struct lock_wait) locks;
};

struct span {
    uint64_t channel;
    uint64_t zone;
    uint64_t depth;     /* 0 for the outermost */
    uint64_t offset_ns; /* from the start of the frame; spans are clipped to the frame */
    uint64_t length_ns;
};

/* A stretch in which a channel's thread was off the processor. It is clipped as spans are. */
struct stall {
    uint64_t channel;
    uint64_t measure; /* MEASURE_BLOCKED or MEASURE_PREEMPTED */
    uint64_t offset_ns;
    uint64_t length_ns;
};

/* For a span whose call was open at a frame mark, and so is longer than the span. */
struct crossing {
    uint64_t span;      /* its index in the list beside this one; they rise */
    uint64_t before_ns; /* for how long the call had been open where the span starts */
    uint64_t goes_on;   /* 1 if it is still open where the span ends */
};

/* NULL for a span that has none. */
const struct crossing *crossing_of_span(const struct crossing *crossings, size_t count,
                                        size_t span);

/* The last value that a channel gave a counter in the frame. */
struct counter_reading {
    uint32_t counter;
    uint64_t offset_ns;
    double value;
};

/* Directly follows its frame. Spans and stalls are in no particular order. */
struct timeline {
    uint32_t flags;
    uint32_t series;
    uint64_t number;
    LIST(struct span) spans;
    LIST(struct remark) notes;
    LIST(struct stall) stalls;
    LIST(struct crossing) crossings;
    LIST(struct counter_reading) readings;
    LIST(struct lock_wait) locks;
};

struct problem {
    const char *kind; /* a fixed word for scripts: "unmatched_end" */
    uint64_t count;   /* over the whole run */
    const char *explanation;
};

struct open_zone {
    uint64_t node;
    uint64_t since_ns;
};

/* The program's present state, also while it marks no frames. Each replaces the one before. */
struct heartbeat {
    uint64_t now_ns;
    uint64_t marked_ns; /* when the program last marked or discarded a frame of series 0, or 0 */
    const char *clock;  /* "exact" or "sampled" */
    uint64_t cycles_per_second;
    bool cycles_estimated; /* the clock does not count cycles */
    double zone_cost_ns;   /* what one zone takes from the program's thread */
    LIST(struct problem) problems;
    LIST(struct open_zone) open_zones; /* channel by channel, outermost first */
    /* CPU time since the session began, or 0 where it is not known. */
    uint64_t process_cpu_ns;
    uint64_t own_cpu_ns;          /* the part that the client's threads and its readings took */
    LIST(struct lock_wait) locks; /* the waits that go on, with how long they have lasted */
    bool chose_functions;         /* on demand, so one that has no zone may have run all the same */
    uint32_t function_choice;     /* then a number that like choices share; else 0 */
};

enum { MIXED_FUNCTION_CHOICES = 2 }; /* of merged sessions; a program's own numbers are odd */

/* What an automatic frame holds so far. It counts only if the stream ends with no later frame. */
struct running_frame {
    struct bytes messages; /* of one unfinished frame, each after its length */
};

extern const struct schema running_frame_schema;

struct goodbye {
    uint64_t now_ns;
};

extern const struct schema zone_definition_schema, channel_definition_schema,
    node_definitions_schema, counter_definition_schema, remark_schema, frame_schema,
    snapshot_schema, timeline_schema, problem_schema, heartbeat_schema, goodbye_schema;

#endif
