/* A session as it was when one reader reset it. That reader sees only what came since. */
#ifndef SERVER_MODEL_STORE_BASELINE_H
#define SERVER_MODEL_STORE_BASELINE_H

#include "server/model/store/moves.h"
#include "server/model/store/series.h"

struct reader;

struct node_baseline {
    uint64_t sums[NODE_SUMS];
    struct smoothed averages[NODE_SUMS];
};

struct track_baseline {
    double sums[BASIC_QUANTITIES];
    struct smoothed averages[2 * BASIC_QUANTITIES];
};

struct series_baseline {
    uint32_t tag;
    uint64_t frames, duration_ns, received_end, hitches;
    uint64_t smoothed_frames, smoothed_ns;
    struct smoothed length_ns;
    uint32_t track_count;
    const struct track_baseline *tracks;
};

struct lock_baseline {
    uint64_t wait_ns, waits;
};

struct baseline {
    const struct reader *reader;
    struct baseline *next;
    uint32_t series_count, node_count;
    size_t track_count;             /* of all series */
    struct series_baseline *series; /* as the session's */
    uint32_t lock_count;
    struct lock_baseline *locks; /* as the session's totals; an allocation of its own */
    struct node_baseline nodes[];
};

/* How to take the time before a reset out of an average: (average - old * faded) * gain. */
struct fading {
    double faded, gain;
};

/* Replaces the reader's baseline. Out of memory, the old one stays. */
bool baseline_take(struct session *session, const struct reader *reader);
const struct baseline *baseline_find(const struct session *session, const struct reader *reader);

/* Adds what readers do not see of `from` to what they do not see of `into`. It maps the nodes. */
bool baselines_merge(struct session *into, const struct session *from, const uint32_t *nodes);

void baselines_follow_moves(struct session *session, const struct move *moves);

/* Those of one reader, or with NULL of all. */
void baselines_forget(struct session *session, const struct reader *reader);

/* All zero without a baseline. A series that has started again since keeps only its duration. */
struct series_baseline baseline_of_series(const struct baseline *baseline,
                                          const struct series *series);

struct fading baseline_fading(const struct baseline *baseline, const struct series *series,
                              size_t speed);

#endif
