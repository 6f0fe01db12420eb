/* All that the model keeps, from a frame up. docs/architecture.md has a map of it. */
#ifndef SERVER_MODEL_STORE_STATE_H
#define SERVER_MODEL_STORE_STATE_H

#include "protocol/bounds.h"
#include "server/model/store/capped.h"
#include "server/model/store/hash_table.h"
#include "server/model/store/histogram.h"
#include "server/model/store/key_index.h"
#include "server/model/store/period_list.h"
#include "server/model/store/smoothing.h"
#include "server/model/store/store.h"

#include <assert.h>

/* Set in a cell with the upper halves of its numbers. Cells of one channel zone add up. */
#define CELL_UPPER (UINT32_C(1) << 31)

struct cell {
    uint32_t channel_zone;
    uint32_t quantities[BASIC_QUANTITIES]; /* by quantity */
};

/* A channel zone's sum of one sparse measure, where that is not 0. Those of one pair add up. */
struct sparse_cell {
    uint32_t channel_zone, measure;
    uint64_t self, hier;
};

struct kept_frame {
    uint64_t number, start_ns, length_ns, sequence;
    uint64_t lost_before; /* how many frames are missing right before it */
    uint32_t marks;
    uint16_t references, amendments;

    struct series *series; /* while it is in that series' history */
    struct kept_frame *prev, *next;
    struct subtotal *subtotal;  /* that begins with it, or NULL */
    uint64_t place_in_subtotal; /* from 1; 0 where none holds it */

    /* One allocation, in this order. */
    struct cell *cells;
    struct sparse_cell *sparse_cells;
    struct counter_sample *counters;
    struct bytes messages; /* each after its length; late ones follow the frame's own */
    uint32_t cell_count, sparse_cell_count, counter_count;

    struct bytes timeline; /* its messages, each after its length */
};

/* The messages that together make one frame, snapshot or timeline. */
struct message_parts {
    void *items; /* decoded */
    size_t count;
    struct bytes encoded; /* each after its length, unless `bare` */
    bool bare;
};

enum { RECENT_FRAMES = 31 };

/* Leaves a cursor room for a session's position beside it. */
#define MAX_FRAME_NUMBER (UINT64_C(1) << 44)

/* One zone's per-frame sums over all the series' channels. Arrays are by quantity. */
struct track {
    uint32_t zone;
    uint32_t epoch;
    uint32_t next; /* in the list of those that ran in the frame in hand */
    bool listed;
    uint64_t in_frame[BASIC_QUANTITIES];
    struct smoothed smoothed[2 * BASIC_QUANTITIES]; /* the values, then their squares */
    double sums[2 * BASIC_QUANTITIES];              /* likewise, over all frames */
};

/* The lengths that a hitch stands out from. */
struct recent_frames {
    uint64_t length_ns[RECENT_FRAMES];
    uint64_t count;
};

struct worst_frame {
    struct kept_frame *frame, *before, *after;
    /* For a hitch, the frames that give its usual, nearest first, with NULL for one not kept. */
    struct kept_frame **earlier; /* NULL, or RECENT_FRAMES of them */
};

/* The longest frame of a group of numbers, with the marks of all; else MARK_EMPTY. */
struct frame_group {
    uint64_t number, start_ns, length_ns;
    uint32_t marks;
};

struct series {
    struct session *session;
    uint32_t id;       /* 0, or its channel */
    uint32_t position; /* among the session's series */
    uint32_t tag;      /* unique in the session, and new whenever the tracks start again */
    bool marked;       /* by the program: automatic frames no longer count as frames */

    uint64_t frames; /* as the totals have it */
    uint64_t duration_ns;

    uint64_t received_end; /* one past the newest number that the statistics hold */
    uint64_t received, lost, hitches;
    struct histogram length_ns;
    struct recent_frames recent;
    struct decay decay;
    struct smoothed smoothed_length;
    uint32_t length_epoch;
    VECTOR(struct track) tracks;
    VECTOR(struct histogram) hier_ns; /* of each track; apart, as most queries need none */
    struct key_index track_of_zone;

    /* A ring, by rising number. */
    struct kept_frame **history;
    uint32_t history_start, history_count, history_capacity;
    struct kept_frame *latest;                     /* stays when the history is evicted */
    uint64_t sequence, late_sequence, late_number; /* of the newest frames that came */
    uint64_t history_end;                          /* one past the newest number that came */
    struct recent_frames refilled;                 /* for frames that the statistics already hold */
    struct worst_frame worst[MAX_WORST_FRAMES];    /* longest first */
    uint32_t worst_count;
    struct subtotal *subtotal; /* the newest, or NULL */
    uint64_t samples_since_subtotal;
    struct kept_frame *digested[RECENT_FRAMES]; /* the last of a digest, by number, in a ring */

    struct period_list aged; /* the frames before `aged_end`, of which the last may still be kept */
    uint64_t aged_end;
    struct period_list
        unnumbered; /* time that is in no frame: before the first mark, or unfinished */

    /* With an archive: what it holds, in at most a fixed number of equal stretches. */
    uint64_t first_number;
    VECTOR(struct frame_group) overview;
    uint32_t group_bits;
};

/* How far a session had got when it was evicted or merged, in case it connects again. */
struct evicted_session {
    uint64_t session;
    uint64_t totals_sequence, statistics_sequence, lengths_sequence;
};

/* The latest of them, oldest first. */
struct eviction_log {
    VECTOR(struct evicted_session) sessions;
    struct key_index of_id;
    size_t most; /* 0 where none need be remembered */
};

/*
 * Nodes and channels stand at their ids. Position 0 of each is the (overflow) that takes the time
 * of whatever was defined after memory ran out. A zone stands at its id plus one.
 */
enum { OUTSIDE_ZONE = 0, OVERFLOW_ZONE = 1, MAX_LOGGED_MESSAGES = 4096 };

struct known_zone {
    struct zone_definition definition;
    uint64_t key, name_hash;
    uint32_t first; /* the position of the first zone with this key, which stands for them all */
    uint32_t color;
    void *observer_slot;
    struct counted_zone *counted; /* call_lengths.h; NULL while it has none */
};

struct known_channel {
    struct channel_definition definition;
    uint64_t key; /* of its name, and so of its path */
    uint32_t root;
    struct series *series; /* its own, or NULL */
};

/* A zone in one channel. The history sums by these, which serves any choice of channels. */
struct channel_zone {
    uint32_t channel, zone;
    uint32_t track, series_tag; /* `track` holds for the series with this tag */
    uint32_t next;              /* in the sum in hand */
    uint16_t least_depth;       /* of its nodes */
    bool listed;
    bool has_sparse; /* so that `sparse_in_sum` is not touched for nothing */
    uint64_t in_sum[BASIC_QUANTITIES];
    struct {
        uint64_t self, hier;
    } sparse_in_sum[SPARSE_MEASURES];
};

enum {
    NODE_SELF,
    NODE_CALLS,
    NODE_RECURSIVE_CALLS,
    NODE_FIRST_SPARSE,
    NODE_SUMS = NODE_FIRST_SPARSE + SPARSE_MEASURES
};

struct node_totals {
    uint64_t longest_ns, deepest;
    uint64_t sums[NODE_SUMS]; /* a sparse measure's is by its rule, and so can be a maximum */
};

/* All of its self time where time off the processor is not measured. */
static inline uint64_t node_totals_cpu_ns(const struct node_totals *totals)
{
    uint64_t cpu_ns = totals->sums[NODE_SELF];
    for (size_t i = 0; i < SPARSE_MEASURES; i++) {
        bool is_off_cpu = MEASURES[FIRST_SPARSE_MEASURE + i].rule == BY_SUM_OFF_CPU;
        cpu_ns = excess(cpu_ns, is_off_cpu ? totals->sums[NODE_FIRST_SPARSE + i] : 0);
    }
    return cpu_ns;
}

struct call_node {
    uint32_t parent; /* NOWHERE for a root */
    uint32_t channel_zone;
    uint32_t next; /* in the sum in hand */
    uint32_t epoch;
    uint32_t zone_id; /* as it was defined */
    uint32_t sparse;  /* its place in the session's sparse nodes plus one, or 0 */
    uint16_t depth;
    bool outermost; /* no caller above it has its zone, so its hier time counts for the zone */
    bool listed;
    uint64_t hier_in_sum_ns;
    struct {
        uint64_t longest_ns, sums[NODE_FIRST_SPARSE], deepest;
    } totals;
    struct smoothed smoothed[NODE_FIRST_SPARSE];
};

/* A node's sparse measures. It has none until it, or a node below it, gets a value of one. */
struct sparse_node {
    uint32_t epoch;
    bool in_sum; /* it has a value in the sum in hand, or a node below it has */
    uint64_t hier_in_sum[SPARSE_MEASURES];
    uint64_t totals[SPARSE_MEASURES];
    struct smoothed smoothed[SPARSE_MEASURES];
};

struct known_counter {
    const char *name;
    uint32_t unit;
    bool has_value;
    double last, min, max;
    double aged;        /* its value before the oldest frame of the history */
    bool aged_is_guess; /* it is a snapshot's value, which the frames that follow may predate */
    void *observer_slot;
};

struct lock_total {
    struct lock_wait sum; /* its sides have the stream's ids */
    void *observer_slot;
};

struct logged_message {
    uint32_t series, channel;
    uint64_t frame, time_ns;
    const char *text;
};

/* The highest ids so far. They pass the counts of the vectors once memory has run out. */
struct defined {
    uint32_t zones, channels, nodes, counters;
};

enum { KEPT_SWITCHES = 16 };

struct session {
    struct model *model;
    uint64_t serial;  /* unique in the model, also if the same id comes back after an eviction */
    struct pool pool; /* for all that lasts as long as the session */
    size_t pool_bytes;
    bool is_reclaimable; /* it is in the model's list of ended sessions, */
    bool has_had_turn;   /* and has been at its head once */
    struct hello hello;
    struct feed *feed;
    bool said_goodbye, cut, is_continued;
    uint64_t goodbye_ns;

    struct defined defined;
    bool full;       /* no more definitions are kept */
    uint64_t unkept; /* frames, timelines and statistics that found no memory */
    VECTOR(struct known_zone) zones;
    VECTOR(struct known_channel) channels;
    VECTOR(struct call_node) nodes;
    VECTOR(struct sparse_node) sparse_nodes;
    uint32_t ordered_sparse_nodes; /* this many of the first are in their nodes' order */
    bool lost_sparse; /* a value found no memory, so no further measure is known any more */
    VECTOR(struct channel_zone) channel_zones;
    VECTOR(struct known_counter) counters;
    struct key_index zone_of_key, zone_of_name, channel_zone_of_key;
    bool names_are_shared; /* by different zones, so that some may need qualifying */

    uint64_t totals_sequence;       /* the totals hold every frame up to this one */
    uint64_t statistics_sequence;   /* and what is taken per frame, up to this one */
    VECTOR(struct series *) series; /* series 0 is the first */
    uint32_t epochs;
    bool taking_digest; /* the digest that is coming is newer than the statistics */

    VECTOR(struct logged_message) messages; /* a ring once it is full */
    uint32_t oldest_message;
    struct bytes heartbeat;
    uint64_t heartbeat_ns;

    /* The latest frames in which a function on demand came on or went off. A ring; 0 is none. */
    uint64_t switch_frames[KEPT_SWITCHES];
    uint32_t switch_count;

    uint64_t measured_until_ns; /* the latest end of a frame */
    struct period_list call_periods;
    uint64_t lengths_sequence; /* the newest stretch of call lengths that came */
    bool has_sampled;          /* its clock, so that many calls seem to have taken no time */
    struct {
        VECTOR(struct slow_zone) zones; /* slow_calls.h */
        uint32_t over_limit_count;
        uint64_t newest_ns; /* the latest end of a call */
    } slow;

    VECTOR(struct lock_total) lock_totals;
    struct key_index lock_total_of_key;

    struct baseline *baselines;
    void *observer_slot;
    struct evicted_session earlier; /* all zero, unless it was evicted and has come back */
    uint64_t untold_sequence; /* then its first snapshot's, which the observer does not hear of */

    bool was_merged; /* it has come back since, and so counts only its further frames */
    uint64_t frames_since_merge, newest_sequence; /* then what came, and what it says there is */

    uint64_t merged_count;          /* in a session that stands for ended ones: how many */
    struct key_index merged_of_key; /* and the ids of its channels, nodes and counters */

    UT_hash_handle hh;
    struct session *prev, *next;
    struct session *prev_ended, *next_ended;
};

/* A run of frames that was read again from the archive. */
struct replayed {
    struct arena arena;
    uint64_t session_serial; /* 0 while it holds nothing */
    uint32_t series_tag;
    uint64_t from, end; /* it holds every frame that the archive has from `from` to before `end` */
    uint32_t wanted;    /* how many frames were asked for; grows while reading goes on in order */
    VECTOR(struct kept_frame *) frames;
};

struct model {
    struct model_health health;
    size_t history_bytes; /* of used_bytes, what evicting frames can give back */
    size_t arena_bytes;   /* of used_bytes, what the arenas below held when last settled */
    size_t freed_bytes;   /* since free pages last went back to the system */

    size_t embedded_history_bytes; /* the most that history_bytes settles at, or 0 */

    size_t frame_bytes; /* of used_bytes, all that came from `frame_pool` */
    size_t ended_bytes; /* of used_bytes, what the sessions without a feed took from their pools */
    struct pool frame_pool;  /* kept frames, and what goes when they do */
    struct pool buffer_pool; /* what feeds and readers hold */
    /* For the message or the query in hand. */
    struct arena scratch;
    /* For the one kept frame, or part of a snapshot, that is being read. */
    struct arena decoding;

    struct session *sessions_by_id;
    struct session *sessions; /* by their start, oldest first */
    struct session *ended;    /* those without a feed, in the order in which they are reclaimed */
    uint64_t session_serials;
    bool busy;                 /* with a message or a query: nothing may be reclaimed now */
    struct kept_frame *frames; /* of every history, oldest first */

    struct {
        struct period_list *lists;
        size_t bytes; /* of frame_bytes */
        bool has_long_list;
    } periods[PERIOD_KINDS];

    struct archive archive;
    struct replayed replayed;
    struct observer observer;
    struct eviction_log evictions;
    uint64_t dropped_names; /* a bit for each name, by its hash, of evicted and refused sessions */
    uint64_t dropped_until_unix_ns; /* the latest end of those that were evicted */
    const char *loss;               /* what is missing from it as a whole, or NULL */

    bool merges; /* ended sessions are merged, and not evicted */
    VECTOR(struct session *) merged;
    struct key_index merged_of_name;
};

static inline struct kept_frame *series_frame_at(const struct series *series, uint32_t position)
{
    assert(position < series->history_count);
    return series->history[(series->history_start + position) & (series->history_capacity - 1)];
}

static inline uint32_t session_node(const struct session *session, uint64_t id)
{
    return id < session->nodes.count ? (uint32_t)id : 0;
}

static inline uint32_t session_channel(const struct session *session, uint64_t id)
{
    return id < session->channels.count ? (uint32_t)id : 0;
}

static inline uint32_t session_zone(const struct session *session, uint64_t id)
{
    return id + 1 < session->zones.count ? session->zones.items[id + 1].first : OVERFLOW_ZONE;
}

static inline const struct channel_zone *session_channel_zone_of(const struct session *session,
                                                                 uint32_t node)
{
    return &session->channel_zones.items[session->nodes.items[node].channel_zone];
}

/* The series whose frames a node's samples come in. */
static inline const struct series *session_series_of(const struct session *session, uint32_t node)
{
    const struct series *own =
        session->channels.items[session_channel_zone_of(session, node)->channel].series;
    return own ? own : session->series.items[0];
}

static inline bool session_predates_observer(const struct session *session)
{
    return session->hello.started_unix_ns < session->model->observer.since_unix_ns;
}

#endif
