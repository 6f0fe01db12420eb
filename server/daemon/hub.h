/* What all of a collector's connections share. Only the loop's thread uses it. */
#ifndef SERVER_DAEMON_HUB_H
#define SERVER_DAEMON_HUB_H

#include "server/daemon/admission.h"
#include "server/daemon/allowance.h"
#include "server/daemon/log.h"
#include "server/daemon/relay.h"
#include "server/daemon/roll.h"
#include "server/recording/recorder.h"

#include <uv.h>

enum {
    MAX_CONNECTIONS = 4096,
    /* The most that one connection takes in before the others get their turn. */
    TURN_BYTES = 64 << 10,
    LONGEST_TURN_NS = 2000000,
    SHORTEST_TURN_NS = 100000,
    /* Between those, all turns together take this long. A new viewer waits for several rounds. */
    ROUND_NS = 40000000,
};

struct hub {
    uv_loop_t loop;
    struct model *model;
    struct recorder *recorder; /* or NULL */
    struct admission admission;
    size_t memory_bytes;
    struct allowance allowance;
    struct log log;
    struct relay relay;
    struct roll roll; /* a launched command's */

    struct connection *connections;
    size_t connection_count;
    size_t viewer_count;
    size_t profile_count; /* being taken for the metrics endpoint */
    uint64_t received_bytes;
    uint64_t refusals;

    char scratch[TURN_BYTES];
};

#endif
