/*
 * What a collector worked out frame by frame, at the head of a recording that does not hold all
 * those frames. Programs never send it. See docs/queries.md.
 */
#ifndef PROTOCOL_DIGEST_H
#define PROTOCOL_DIGEST_H

#include "protocol/greeting.h"

enum { MAX_NODES_PER_DIGEST = 4096, NODES_IN_A_DIGEST = 1024 /* that is written */ };

/* The messages that follow it, up to the next frame, cover every frame up to `sequence`. */
struct digest {
    uint64_t sequence;
    /* The highest ids in use. Those that the recording does not define had found no memory. */
    uint32_t zones, channels, nodes, counters;
    uint64_t unkept; /* frames, timelines and statistics that had found none */
};

struct bin_count {
    uint64_t bin, count;
};

struct histogram_digest {
    uint64_t count, min, max;
    double sum, square_sum;
    LIST(struct bin_count) bins;
};

struct series_digest {
    uint32_t series;
    bool automatic;
    uint64_t end; /* one past the newest frame's number */
    uint64_t received, lost, hitches;
    struct histogram_digest length_ns;
    LIST(uint64_t) recent_ns; /* the latest frames' lengths, oldest first */
    LIST(double) smoothing; /* the frame length at speeds 1 and 2, then the last frame's weights */
};

struct zone_digest {
    uint32_t series;
    uint32_t zone;         /* its id plus one; 0 is (outside) and 1 is (overflow) */
    LIST(double) sums;     /* over all frames: self, hier and calls, then their squares */
    LIST(double) smoothed; /* the same six, each at speeds 1 and 2 */
    struct histogram_digest hier_ns;
};

struct nodes_digest {
    LIST(uint64_t) nodes;
    LIST(double) smoothed; /* for each: self, calls and recursive calls, each at speeds 1 and 2 */
    uint32_t sparse_measures; /* how many of those, from the first, `further` has for each node */
    LIST(double) further;
};

struct message_digest {
    uint32_t series, channel;
    uint64_t frame, time_ns;
    const char *text;
};

/* A worst frame or a neighbour, by rising number. The bytes of its parts go end to end. */
struct frame_digest {
    uint32_t flags; /* STREAM_MORE */
    uint32_t marks;
    uint64_t lost_before;
    struct bytes frame;    /* its frame messages, each after its length */
    struct bytes timeline; /* likewise; empty if it has none */
};

extern const struct schema digest_schema, series_digest_schema, zone_digest_schema,
    nodes_digest_schema, message_digest_schema, frame_digest_schema;

#endif
