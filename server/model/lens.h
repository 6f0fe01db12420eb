/*
 * Zones' statistics over the kept frames, for a choice of channels or since a reset. A reader keeps
 * them between queries, so that each query reads only the frames that are new to its rows.
 */
#ifndef SERVER_MODEL_LENS_H
#define SERVER_MODEL_LENS_H

#include "server/model/series.h"

struct lens_zone {
    uint64_t end; /* it holds the frames before this number */
    double frames;
    double sums[2 * QUANTITIES]; /* the values, then their squares */
    struct histogram hier_ns;
};

struct lens {
    uint64_t subject; /* a hash of the series, the channels and the first frame that counts */
    struct arena arena;
    size_t charged_bytes;
    struct key_index of_key;
    VECTOR(struct lens_zone *) zones;
};

struct inquiry;
struct choice;
struct frame_sums;

/*
 * Fills `zones`, by row, with the statistics of the history before `end_position`. They last until
 * lens_settle.
 */
bool lens_focus(struct inquiry *inquiry, const struct choice *choice, struct frame_sums *sums,
                uint32_t end_position, struct lens_zone **zones);

/* Charges the lens to the account, which can evict frames, or drops it if it is too large. */
void lens_settle(struct lens *lens, struct model *model);
void lens_forget(struct lens *lens, struct model *model);

#endif
