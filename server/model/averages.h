/*
 * Zones' smoothed values and squares in a choice of channels, which no track has. A reader keeps
 * them between queries, so that each query reads only the frames that are new.
 */
#ifndef SERVER_MODEL_AVERAGES_H
#define SERVER_MODEL_AVERAGES_H

#include "server/model/series.h"

struct moments {
    double sum, square_sum;
};

struct averages {
    uint64_t subject;             /* a hash of the frames that count, the quantity and the speed */
    uint64_t end;                 /* they hold the frames before this number */
    double weight;                /* of all those together */
    VECTOR(struct moments) zones; /* by their position in the session */
};

struct inquiry;
struct choice;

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
