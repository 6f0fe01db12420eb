/* GPU zones, from when their stamps are asked for until they can be put on a late channel. */
#ifndef CLIENT_GL_QUEUE_H
#define CLIENT_GL_QUEUE_H

#include "client/fold/channel.h"
#include "client/gl/driver.h"

enum { QUEUED_EDGES = 1 << 15, GPU_DEPTH_LIMIT = 128 };

struct gpu_edge {
    struct name *zone;  /* NULL for an end */
    uint64_t mark;      /* of a begin: the index of the mark that ends its frame */
    uint64_t issued_ns; /* of an outermost begin, on the monotonic clock */
    unsigned query;
};

/* It starts as zeroed memory. */
struct queue {
    struct driver driver;
    struct channel *channel;

    /* As the program issues them. A token is the index after that of its begin. */
    uint64_t head;
    uint32_t depth;
    uint64_t tokens[GPU_DEPTH_LIMIT];

    /* As the GPU finishes them. */
    uint64_t tail;
    uint64_t spoiled_before; /* edges before this one get no time */
    uint64_t disjoints_seen;
    uint32_t finished_depth;
    bool in_frame;
    uint64_t mark;
    uint64_t stamp;     /* the latest, on the GPU's counter */
    uint64_t now_ns;    /* the channel's time, on the monotonic clock as well as is known */
    uint64_t now_stamp; /* the same, as its events carry it */

    int spare_count;
    unsigned spare_queries[QUEUED_EDGES];
    struct gpu_edge edges[QUEUED_EDGES];
};

/* Returns 0 where the zone is not recorded. */
iprof_token queue_begin(struct queue *queue, struct name *zone);
void queue_leave(struct queue *queue, iprof_token token);

void queue_collect(struct queue *queue);

/* Ends the open zones, waits for all, and deletes the queries. */
void queue_finish(struct queue *queue);

/* Empties it without a call to GL, for a context that may be gone. */
void queue_abandon(struct queue *queue);

#endif
