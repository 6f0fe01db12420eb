/* One run of one process: what it defined, and its totals. */
#ifndef SERVER_MODEL_SESSION_H
#define SERVER_MODEL_SESSION_H

#include "protocol/bounds.h"
#include "server/model/hash_table.h"
#include "server/model/series.h"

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
};

struct known_channel {
    struct channel_definition definition;
    uint64_t key; /* of its name, and so of its path */
    uint32_t root;
    struct series *series; /* its own, or NULL */
    uint64_t total_ns, outside_ns;
};

/* A zone in a channel. The history sums by these, which serves any choice of channels. */
struct site {
    uint32_t channel, zone;
    uint32_t track, series_tag; /* `track` holds for the series with this tag */
    uint32_t next;              /* in the tally in hand */
    uint16_t least_depth;       /* of its nodes */
    bool listed;
    uint64_t in_tally[QUANTITIES];
};

enum { NODE_SELF, NODE_CALLS, NODE_RECURSIVE_CALLS, NODE_SUMS };

struct node_totals {
    uint64_t sums[NODE_SUMS];
    uint64_t longest_ns, deepest;
};

struct call_node {
    uint32_t parent; /* NOWHERE for a root */
    uint32_t site;
    uint32_t next; /* in the tally in hand */
    uint32_t epoch;
    uint32_t zone_id; /* as it was defined */
    uint16_t depth;
    bool outermost; /* no caller above it has its zone, so its hier time counts for the zone */
    bool listed;
    uint64_t hier_in_tally_ns;
    struct node_totals totals;
    struct smoothed smoothed[NODE_SUMS];
};

struct known_counter {
    const char *name;
    bool has_value;
    double last, min, max;
    double aged;        /* its value before the oldest frame of the history */
    bool aged_is_guess; /* it is a snapshot's value, which the frames that follow may predate */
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

struct session {
    struct model *model;
    uint64_t serial; /* unique in the model, also if the same id comes back after an eviction */
    struct hello hello;
    struct feed *feed;
    bool said_goodbye, cut;
    uint64_t goodbye_ns;

    struct defined defined;
    bool full;       /* no more definitions are kept */
    uint64_t unkept; /* frames, timelines and statistics that found no memory */
    VECTOR(struct known_zone) zones;
    VECTOR(struct known_channel) channels;
    VECTOR(struct call_node) nodes;
    VECTOR(struct site) sites;
    VECTOR(struct known_counter) counters;
    struct key_index zone_of_key, zone_of_name, site_of_key;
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

    struct baseline *baselines;
    void *observer_slot;
    struct departure earlier; /* all zero, unless it was evicted and has come back */
    uint64_t untold_sequence; /* then its first snapshot's, which the observer does not hear of */

    UT_hash_handle hh;
    struct session *prev, *next;
    struct session *prev_ended, *next_ended;
};

struct session *session_find(const struct model *model, uint64_t id);

/* A new session has no feed, and so can be evicted by the next allocation. */
struct session *session_create(struct model *model, const struct hello *hello);
void session_destroy(struct session *session);

/* Gives the session its feed, or with NULL leaves it without one. */
void session_set_feed(struct session *session, struct feed *feed);

enum session_state session_state(const struct session *session);

/* The series with that id, which is made if need be; NULL out of memory. */
struct series *session_series(struct session *session, uint32_t id);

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

static inline const struct site *session_site_of(const struct session *session, uint32_t node)
{
    return &session->sites.items[session->nodes.items[node].site];
}

/* The series whose frames a node's samples come in. */
static inline const struct series *session_series_of(const struct session *session, uint32_t node)
{
    const struct series *own =
        session->channels.items[session_site_of(session, node)->channel].series;
    return own ? own : session->series.items[0];
}

/* definitions.c. Each ignores a repeat, and fails only for a bad definition. */

bool session_define_own_rows(struct session *session);
bool session_define_zone(struct session *session, const struct zone_definition *definition,
                         struct failure *failure);
bool session_define_channel(struct session *session, const struct channel_definition *definition,
                            struct failure *failure);
bool session_define_nodes(struct session *session, const struct node_definitions *definitions,
                          struct failure *failure);
bool session_define_counter(struct session *session, const struct counter_definition *definition,
                            struct failure *failure);
void session_forget_definitions(struct session *session);

/* message_log.c */

void session_log_message(struct session *session, struct logged_message message);
const struct logged_message *session_message_at(const struct session *session, uint32_t age);

/* The series' numbers start again, and all that was said before belongs to its frame 0. */
void session_renumber_messages(struct session *session, uint32_t series);
void session_forget_messages(struct session *session);

#endif
