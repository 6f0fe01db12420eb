/*
 * Zones' statistics over the kept frames, for a choice of channels or since a reset. A reader keeps
 * them between queries, so that each query reads only the frames that are new to its rows.
 */
#ifndef SERVER_MODEL_QUERY_STATISTICS_CACHE_H
#define SERVER_MODEL_QUERY_STATISTICS_CACHE_H

#include "server/model/query/frames.h"

struct moments {
    double sum, square_sum;
};

struct cached_zone {
    uint64_t end; /* it holds the frames before this number */
    double frames;
    struct moments moments; /* of the query's quantity */
    struct histogram hier_ns;
};

struct statistics_cache {
    uint64_t subject; /* a hash of the series, the channels, the first frame and the quantity */
    struct arena arena;
    size_t charged_bytes;
    struct key_index of_key;
    VECTOR(struct cached_zone *) zones;
};

/*
 * Fills `zones`, by row, with the statistics of the history before `end_position`. They last until
 * statistics_cache_settle.
 */
bool statistics_cache_update(struct inquiry *inquiry, const struct choice *choice,
                             struct frame_sums *sums, uint32_t end_position,
                             struct cached_zone **zones);

/* Charges the cache to the account, or drops it if it is too large. */
void statistics_cache_settle(struct statistics_cache *cache, struct model *model);
void statistics_cache_forget(struct statistics_cache *cache, struct model *model);

/* Zones' smoothed values and squares in a choice of channels, which no track has. */
struct averages {
    uint64_t subject;             /* a hash of the frames that count, the quantity and the speed */
    uint64_t end;                 /* they hold the frames before this number */
    double weight;                /* of all those together */
    VECTOR(struct moments) zones; /* by their position in the session */
};

/*
 * The frame's weight in an average, where all newer frames have left `*remaining` of it. That then
 * becomes what this one leaves, and 0 once older frames no longer show.
 */
double averages_weigh(const struct kept_frame *frame, size_t speed, double *remaining);

/* Those of the axis's history before `end_position`. NULL out of memory. */
const struct averages *averages_take(struct inquiry *inquiry, const struct choice *choice,
                                     uint32_t end_position, size_t speed);
void averages_forget(struct averages *averages, struct model *model);

#endif
