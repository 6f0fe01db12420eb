/*
 * The table of measures: all that is measured for a call path. The wire, the model, sorting,
 * budgets, exports, metrics and the viewer's columns read it, so a new measure takes one row here
 * and the code that measures it. docs/architecture.md has the steps.
 */
#ifndef PROTOCOL_MEASURE_H
#define PROTOCOL_MEASURE_H

#include <stdbool.h>
#include <stdint.h>

enum measure_unit { IN_NS, IN_BYTES, IN_NUMBER };

/* How the values of several calls, frames or call paths become one. */
enum measure_rule {
    BY_SUM,
    BY_MAXIMUM,
    BY_SUM_OFF_CPU, /* a sum that is a part of self time, and no part of another such */
    BY_REST,        /* self time less those parts: it is neither sent nor kept. Only for cpu */
    BY_RISE,        /* a sum of what a level rose by. Its figure is that less the next row's */
    BY_FALL,        /* a sum of what that level fell by, which is sent and kept but never shown */
};

/*
 * id, name, unit, rule, whether it has a hier form, metric, meaning.
 * A row's place is its number on the wire and in recordings: add only at the end.
 */
/* clang-format off */
#define MEASURE_TABLE(ROW) \
    ROW(SELF,      "self",      IN_NS,     BY_SUM,         true,  "self_seconds",      "Time in the zone") \
    ROW(CALLS,     "calls",     IN_NUMBER, BY_SUM,         false, "calls",             "Calls of the zone") \
    ROW(LONGEST,   "longest",   IN_NS,     BY_MAXIMUM,     false, "",                  "The longest call") \
    ROW(CPU,       "cpu",       IN_NS,     BY_REST,        true,  "cpu_seconds",       "Time on a processor") \
    ROW(BLOCKED,   "blocked",   IN_NS,     BY_SUM_OFF_CPU, true,  "blocked_seconds",   "Time asleep or waiting") \
    ROW(PREEMPTED, "preempted", IN_NS,     BY_SUM_OFF_CPU, true,  "preempted_seconds", "Time ready but without a processor") \
    ROW(FAULTS,    "faults",    IN_NUMBER, BY_SUM,         true,  "faults",            "Page faults") \
    ROW(ALLOCS,    "allocs",    IN_NUMBER, BY_SUM,         true,  "allocations",       "Allocations") \
    ROW(ALLOC_BYTES, "alloc_bytes", IN_BYTES, BY_SUM,      true,  "allocated_bytes",   "Bytes allocated") \
    ROW(LIVE_BYTES, "live_bytes", IN_BYTES, BY_RISE,       true,  "",                  "Bytes allocated less those since freed") \
    ROW(LIVE_BYTES_FALL, "",    IN_BYTES,  BY_FALL,        true,  "",                  "") \
    ROW(LOCK_WAIT, "lock_wait", IN_NS,     BY_SUM,         true,  "lock_wait_seconds", "Time waiting for contended locks")
/* clang-format on */

#define MEASURE_ID(id, ...) MEASURE_##id,
enum measure { MEASURE_TABLE(MEASURE_ID) MEASURE_COUNT };

enum {
    /* Every sample has the measures before this one. A channel declares the further ones. */
    FIRST_FURTHER_MEASURE = MEASURE_LONGEST + 1,
    /* All those but the derived one are sparse: sent, and kept in the history, only where not 0. */
    FIRST_SPARSE_MEASURE = MEASURE_CPU + 1,
    SPARSE_MEASURES = MEASURE_COUNT - FIRST_SPARSE_MEASURE,
};

struct measure_row {
    const char *name;
    enum measure_unit unit;
    enum measure_rule rule;
    bool has_hier;
    const char *metric; /* iprof_zone_METRIC_total; a maximum or a level has none */
    const char *meaning;
};

/* In the header, so that a loop over the measures unrolls into code for each. */
#define MEASURE_ROW(id, ...) {__VA_ARGS__},
static const struct measure_row MEASURES[MEASURE_COUNT] = {MEASURE_TABLE(MEASURE_ROW)};

/* A set of measures is a uint64_t of these. */
#define MEASURE_BIT(measure) (UINT64_C(1) << (measure))
#define ALL_MEASURES (MEASURE_BIT(MEASURE_COUNT) - 1)
#define SAMPLE_MEASURES (MEASURE_BIT(FIRST_FURTHER_MEASURE) - 1)
#define ALLOCATION_MEASURES                                                                        \
    (MEASURE_BIT(MEASURE_ALLOCS) | MEASURE_BIT(MEASURE_ALLOC_BYTES) |                              \
     MEASURE_BIT(MEASURE_LIVE_BYTES))

/* As constants, so that the client needs no copy of the table with its texts. */
/* NOLINTBEGIN(bugprone-macro-parentheses): they are the terms of one expression. */
#define IF_IN_NS(id, name, unit, ...) | ((unit) == IN_NS) << MEASURE_##id
#define IF_MAXIMUM(id, name, unit, rule, ...) | ((rule) == BY_MAXIMUM) << MEASURE_##id
#define IF_OFF_CPU(id, name, unit, rule, ...) | ((rule) == BY_SUM_OFF_CPU) << MEASURE_##id
/* NOLINTEND(bugprone-macro-parentheses) */
enum {
    MEASURES_IN_NS = 0 MEASURE_TABLE(IF_IN_NS),
    MEASURES_BY_MAXIMUM = 0 MEASURE_TABLE(IF_MAXIMUM),
    MEASURES_OFF_CPU = 0 MEASURE_TABLE(IF_OFF_CPU),
};
_Static_assert(MEASURE_COUNT < 32, "a set of quantities has two bits for each measure");

/* Whether values of it are read from a stream. A reader skips those of any other number. */
static inline bool measure_is_sparse(uint64_t measure)
{
    return measure >= FIRST_SPARSE_MEASURE && measure < MEASURE_COUNT;
}

/* All that is known of a channel which declares that set. */
static inline uint64_t measures_known(uint64_t declared)
{
    uint64_t known = SAMPLE_MEASURES | (declared & ALL_MEASURES & ~MEASURE_BIT(MEASURE_CPU));
    return (known & MEASURES_OFF_CPU) == MEASURES_OFF_CPU ? known | MEASURE_BIT(MEASURE_CPU)
                                                          : known;
}

/* Adds `value` to `*total` by the measure's rule. */
static inline void measure_combine(enum measure measure, uint64_t *total, uint64_t value)
{
    if (!(MEASURES_BY_MAXIMUM & MEASURE_BIT(measure))) {
        *total += value;
    } else if (value > *total) {
        *total = value;
    }
}

/*
 * A quantity is a measure in one of its forms: of the zone itself, or hier, with its callees. It is
 * what rows are sorted by, and what a column shows.
 */
#define QUANTITY_OF(measure) (2 * (measure))
#define HIER_QUANTITY_OF(measure) (2 * (measure) + 1)

enum {
    QUANTITY_SELF = QUANTITY_OF(MEASURE_SELF),
    QUANTITY_HIER = HIER_QUANTITY_OF(MEASURE_SELF),
    QUANTITY_CALLS = QUANTITY_OF(MEASURE_CALLS),
    BASIC_QUANTITIES, /* those three, which are kept for every zone and frame */
    QUANTITY_LONGEST = QUANTITY_OF(MEASURE_LONGEST),
    QUANTITY_LIVE_BYTES = QUANTITY_OF(MEASURE_LIVE_BYTES),
    QUANTITY_COUNT = QUANTITY_OF(MEASURE_COUNT),
};

static inline enum measure quantity_measure(uint32_t quantity)
{
    return (enum measure)(quantity / 2);
}

static inline bool quantity_is_hier(uint32_t quantity)
{
    return quantity % 2;
}

/* It leaves out the callees, of a measure that can also take them in. */
static inline bool quantity_is_self(uint32_t quantity)
{
    return MEASURES[quantity_measure(quantity)].has_hier && !quantity_is_hier(quantity);
}

/* Only these have a value in each frame, and so a history, a median and heat. */
static inline bool quantity_is_summed(uint32_t quantity)
{
    enum measure_rule rule = MEASURES[quantity_measure(quantity)].rule;
    return rule != BY_MAXIMUM && rule != BY_FALL;
}

/* Over a stretch of time it is how a level changed, and so can be below 0. */
static inline bool quantity_is_level(uint32_t quantity)
{
    return MEASURES[quantity_measure(quantity)].rule == BY_RISE;
}

static inline bool quantity_exists(uint32_t quantity)
{
    return quantity < QUANTITY_COUNT && MEASURES[quantity_measure(quantity)].rule != BY_FALL &&
           (!quantity_is_hier(quantity) || MEASURES[quantity_measure(quantity)].has_hier);
}

/* What was measured for a zone, a call path or an edge. */
struct figures {
    union {
        struct {
            double self_ns, hier_ns, calls;
            double further[QUANTITY_COUNT - BASIC_QUANTITIES];
        };
        double of[QUANTITY_COUNT]; /* by quantity */
    };
    /* The further measures that are known of every call in it. The others are absent, not 0. */
    uint64_t measured;
};

static inline bool figures_have(const struct figures *figures, uint32_t quantity)
{
    return (figures->measured | SAMPLE_MEASURES) & MEASURE_BIT(quantity_measure(quantity));
}

/* Works CPU time and levels out, and sets to 0 all that is absent or does not exist. */
static inline void figures_complete(struct figures *figures)
{
    double *cpu = &figures->of[QUANTITY_OF(MEASURE_CPU)];
    cpu[0] = figures->self_ns;
    cpu[1] = figures->hier_ns;
#pragma GCC unroll 32
    for (uint32_t measure = FIRST_SPARSE_MEASURE; measure < MEASURE_COUNT; measure++) {
        if (MEASURES[measure].rule == BY_SUM_OFF_CPU) {
            cpu[0] -= figures->of[QUANTITY_OF(measure)];
            cpu[1] -= figures->of[HIER_QUANTITY_OF(measure)];
        } else if (MEASURES[measure].rule == BY_FALL) {
            figures->of[QUANTITY_OF(measure - 1)] -= figures->of[QUANTITY_OF(measure)];
            figures->of[HIER_QUANTITY_OF(measure - 1)] -= figures->of[HIER_QUANTITY_OF(measure)];
        }
    }
#pragma GCC unroll 64
    for (uint32_t quantity = BASIC_QUANTITIES; quantity < QUANTITY_COUNT; quantity++) {
        if (!quantity_exists(quantity) || !figures_have(figures, quantity)) {
            figures->of[quantity] = 0;
        }
    }
}

#endif
