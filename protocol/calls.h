/*
 * What a program sends about single calls: how their lengths are spread, and the slowest of them.
 * Both are by zone, over all channels. See docs/protocol.md.
 */
#ifndef PROTOCOL_CALLS_H
#define PROTOCOL_CALLS_H

#include "protocol/stream.h"
#include "protocol/wire.h"

/* Each power of two has 32 bins, so the middle of one is within 1.6% of every length in it. */
enum {
    PAGE_BITS = 5,
    PAGE_BINS = 1 << PAGE_BITS,
    HISTOGRAM_PAGES = 64 - PAGE_BITS + 1,
    HISTOGRAM_BINS = HISTOGRAM_PAGES * PAGE_BINS,
};

static inline uint32_t histogram_bin_of(uint64_t ns)
{
    uint32_t shift = (uint32_t)(63 - PAGE_BITS - __builtin_clzll(ns | PAGE_BINS));
    return shift * PAGE_BINS + (uint32_t)(ns >> shift);
}

struct call_bin {
    int64_t bin_step; /* its bin less that of the one before it in the list */
    uint64_t calls;
};

struct zone_lengths {
    uint32_t zone;
    LIST(struct call_bin) bins;
};

enum {
    LENGTHS_ARE_TOTALS = 1 << 0,  /* of the whole run, which replace those of the zone */
    LENGTHS_ARE_SAMPLED = 1 << 1, /* the sampled clock has run, so they are not all true */
};

/* The outermost calls that ended in a stretch of time. Several messages can share one stretch. */
struct call_lengths {
    uint32_t flags;
    uint64_t sequence; /* counts a session's stretches from 1; totals hold all through this one */
    uint64_t start_ns, end_ns;
    LIST(struct zone_lengths) zones; /* no zone is twice in a stretch */
};

/* What one zone had of a call. The last four are of its self time. */
struct inner_zone {
    uint64_t zone;
    uint64_t calls, self_ns, hier_ns;
    uint64_t blocked_ns, preempted_ns, faults, lock_wait_ns;
};

enum slow_call_flag {
    CALL_OVER_LIMIT = 1 << 0, /* it is over the limit that IPROF_TIMELINE set */
    CALL_ZONES_CUT = 1 << 1,  /* the shortest zones inside it are missing */
    CALL_SPANS_CUT = 1 << 2,  /* some spans are */
    CALL_IS_PLAIN =
        1 << 3, /* on the wire: nothing ran inside it, so it has no zones and no spans */
    /* Only in answers. */
    CALL_OF_RUN = 1 << 8, /* among its zone's slowest of the run */
    CALL_RECENT = 1 << 9, /* among those of the last ten minutes */
};

enum { TIMELINE_OF_CALL = 1 << 16 }; /* only in answers */

/* It may come more than once. Offsets count from its start, and its own span has the depth 0. */
struct slow_call {
    uint32_t flags;
    uint32_t zone;
    uint32_t channel;
    uint32_t thread;
    uint32_t pid;      /* 0 for that of the session */
    uint64_t measured; /* the set of further measures that were taken */
    uint64_t start_ns, length_ns;
    const char *note;
    LIST(struct inner_zone) zones; /* its own among them */
    LIST(struct span) spans;
    LIST(struct stall) stalls;
    LIST(struct remark) notes;
    /* Of a task, which has no callees in the tree to be compared with. */
    uint64_t waiting_ns;
    LIST(struct inner_zone) usual; /* those of a task of about the median length */
};

/* As wire_encode and wire_decode, which leave out and put back what a plain call's head says. */
bool slow_call_encode(struct buffer *out, const struct slow_call *call);
bool slow_call_decode(struct bytes message, struct slow_call *call, struct arena *arena,
                      struct failure *failure);

static inline struct timeline slow_call_timeline(const struct slow_call *call)
{
    return (struct timeline){.flags = call->flags & CALL_SPANS_CUT ? TIMELINE_CUT : 0U,
                             .spans = {call->spans.items, call->spans.count},
                             .notes = {call->notes.items, call->notes.count},
                             .stalls = {call->stalls.items, call->stalls.count}};
}

enum {
    SLOWEST_CALLS = 8,
    RECENT_MINUTES = 10,
    /* Those with the longest calls. Wait zones do not compete with the others. */
    MAX_SLOW_ZONES = 512,
    MAX_SLOW_WAIT_ZONES = 64,
    MAX_INNER_ZONES = 128,
    MAX_USUAL_ZONES = 32,
    MAX_CALL_SPANS = 256, /* and as many stalls */
    MAX_CALL_NOTES = 16,
};

/* The zone, with ZONE_TASK, that has the time in which a task was in no scope. */
#define WAITING_NAME "(waiting)"

#define MINUTE_NS UINT64_C(60000000000)

/*
 * Picks the calls of a zone that must be kept: the slowest of the run, and each that is or can yet
 * become one of the slowest of the last ten minutes. Minutes are whole ones of the session's time,
 * which keeps that set small. Start it with `now_ns` alone, and offer the calls longest first.
 */
struct call_sieve {
    uint64_t now_ns;
    uint32_t offered;
    uint32_t of_age[RECENT_MINUTES];
};

static inline uint64_t call_age_minutes(uint64_t end_ns, uint64_t now_ns)
{
    return end_ns < now_ns ? now_ns / MINUTE_NS - end_ns / MINUTE_NS : 0;
}

bool call_sieve_keeps(struct call_sieve *sieve, uint64_t end_ns);

extern const struct schema call_lengths_schema, slow_call_schema;

#endif
