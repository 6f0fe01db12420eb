/* The worker's end of one channel: what it has taken from the fold and not yet made frames of. */
#ifndef CLIENT_SEND_INTAKE_H
#define CLIENT_SEND_INTAKE_H

#include "client/fold/channel.h"
#include "client/send/catalog.h"
#include "client/send/lock_sums.h"

struct block_intake {
    struct buffer records;
    size_t next;
    uint64_t turn, mark_count; /* of the next record */
    struct block moving;       /* what the latest realloc took */
};

struct path_origin {
    uint64_t key;
    uint32_t parent;
};

struct intake {
    struct buffer changes;
    struct buffer slices;
    size_t next_slice;     /* an offset into slices */
    struct buffer nodes;   /* for each path from 1 on, its node's id */
    struct buffer origins; /* of the last paths: those since functions could be switched */
    struct buffer open_calls;
    struct buffer call_lengths, captured_calls; /* fold/call_log.h */
    struct block_intake blocks;
    struct buffer task_records;        /* fold/task_log.h */
    size_t next_record, begun_records; /* the begins before the second are taken too */
    struct lock_intake locks;
    uint64_t seen_tail;
};

void intake_init(struct intake *intake);
void intake_release(struct intake *intake);

/* Both return false, and lose nothing, when memory runs out. The first needs the channel's lock. */
bool intake_take(struct intake *intake, struct fold *fold, bool with_open_calls);
bool intake_add_node(struct intake *intake, struct catalog *catalog,
                     const struct path_change *change);

/* The zone of a path's key. NULL for a function that is left out. */
struct name *intake_name(uint64_t key);

/* The next slice, or NULL. */
static inline struct slice *intake_peek(const struct intake *intake)
{
    return intake->next_slice < intake->slices.size
               ? (void *)(intake->slices.data + intake->next_slice)
               : NULL;
}

/* The channel's slice of the frame that ends at this mark, or NULL. */
static inline struct slice *intake_slice(const struct intake *intake, uint64_t mark_index)
{
    struct slice *slice = intake_peek(intake);
    return slice && slice->kind == SLICE_FRAME && slice->mark <= mark_index ? slice : NULL;
}

void intake_pop(struct intake *intake, struct marks *marks);

/* A path made before its function was known to be left out has its caller's node, and a flag. */
enum {
    PATH_IS_LEFT_OUT = 1 << 30,
    PATH_RECURSES = 1 << 29, /* it is its caller's zone again, through functions left out */
    PATH_NODE_MASK = PATH_RECURSES - 1,
};

/* Makes the values of a path with one of those flags fit to be added to its node. */
void intake_adjust_values(struct node_values *values, uint32_t path_flags);

static inline uint32_t intake_flags(const struct intake *intake, uint32_t path)
{
    return path == NO_PATH
               ? 0
               : ITEMS(uint32_t, intake->nodes)[path - 1] & (PATH_IS_LEFT_OUT | PATH_RECURSES);
}

/* 0 for NO_PATH. */
static inline uint32_t intake_node(const struct intake *intake, uint32_t path)
{
    return path == NO_PATH ? 0 : ITEMS(uint32_t, intake->nodes)[path - 1] & PATH_NODE_MASK;
}

/* Before the new paths get nodes: sees that a function with IPROF_FUNCTION() gets only one. */
void intake_find_markers(struct intake *intake);

#endif
