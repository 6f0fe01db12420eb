/*
 * Exponential averages that cost nothing for a value that did not run.
 *
 * A series keeps the product of all its decay factors as a scale, and values are stored divided by
 * it. Before the scale gets too small a new epoch starts at 1. A value catches up when it is next
 * touched; one that slept through a whole epoch has decayed to nothing.
 */
#ifndef SERVER_MODEL_STORE_SMOOTHING_H
#define SERVER_MODEL_STORE_SMOOTHING_H

#include <stddef.h>
#include <stdint.h>

enum { SPEEDS = 2, OUTRIGHT_FRAMES = 3 };

/* At speeds 1 and 2. */
struct smoothed {
    double at[SPEEDS];
};

struct decay {
    struct smoothed scale;
    struct smoothed carry;  /* the last scale of the epoch before */
    struct smoothed weight; /* of the newest frame, divided by the scale */
    uint32_t epoch, previous_epoch;
    uint64_t frames;
    uint64_t elapsed_ns;
};

/* What is left of a value after that time. `speed` indexes struct smoothed. */
double decay_factor(uint64_t elapsed_ns, size_t speed);

/* Starts the next frame. `epochs` counts those of all series that share values; none is 0. */
void decay_advance(struct decay *decay, uint64_t length_ns, uint32_t *epochs);

/* Starts an epoch in which stored values are the averages themselves. */
void decay_restart(struct decay *decay, uint32_t *epochs);

/* What to multiply a value stored in `epoch` by, to get its average now. */
static inline double decay_scale(const struct decay *decay, uint32_t epoch, size_t speed)
{
    if (epoch == decay->epoch) {
        return decay->scale.at[speed];
    }
    return epoch == decay->previous_epoch ? decay->scale.at[speed] * decay->carry.at[speed] : 0;
}

/* Brings values into the present epoch, as they must be before anything is added to them. */
static inline void decay_catch_up(const struct decay *decay, uint32_t *epoch,
                                  struct smoothed *values, size_t count)
{
    if (*epoch == decay->epoch) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t speed = 0; speed < SPEEDS; speed++) {
            values[i].at[speed] *= *epoch == decay->previous_epoch ? decay->carry.at[speed] : 0;
        }
    }
    *epoch = decay->epoch;
}

static inline void smoothed_add(struct smoothed *value, struct smoothed weight, double sample)
{
    for (size_t speed = 0; speed < SPEEDS; speed++) {
        value->at[speed] += weight.at[speed] * sample;
    }
}

#endif
