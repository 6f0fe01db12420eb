/* The model's own state, and the one account of its memory. */
#ifndef SERVER_MODEL_STATE_H
#define SERVER_MODEL_STATE_H

#include "server/model/departures.h"
#include "server/model/model.h"
#include "server/model/pool.h"
#include "server/model/stock.h"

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
    struct stock stock;

    /* What stays as long as its session. It may fill only a part of the limit. */
    struct pool lasting;
    /* Frames and buffers. */
    struct pool passing;
    /* For the message or the query in hand. */
    struct arena scratch;
    /* For the one kept frame, or part of a snapshot, that is being read. */
    struct arena decoding;

    struct session *sessions_by_id;
    struct session *sessions; /* by their start, oldest first */
    struct session *ended;    /* those without a feed, in the order in which they lost it */
    uint64_t session_serials;
    bool answering;            /* no session may be evicted now */
    struct kept_frame *frames; /* of every history, oldest first */

    struct archive archive;
    struct replayed replayed;
    struct observer observer;
    struct departures departures;
};

void account_open(struct model *model, size_t limit_bytes);
void account_close(struct model *model);

/* What an allocation takes from the heap, with the allocator's overhead. */
size_t account_cost(size_t size);

/* Evicts until `bytes` more would fit. */
bool account_make_room(struct model *model, size_t bytes);

/* Ends a message or a query: empties the scratch arena, and charges what the arenas keep. */
void account_settle(struct model *model);

#endif
