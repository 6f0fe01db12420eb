#include "server/model/store/smoothing.h"

#include "server/model/store/capped.h"

#include <math.h>

/* The time in which each speed covers 90% of a step. */
static const double SETTLING_NS[SPEEDS] = {0.8e9, 2.5e9};

/* Leaves room for squared times above it. At speed 2, an epoch then decays by 1e-32. */
static const double SMALLEST_SCALE = 1e-100;

double decay_factor(uint64_t elapsed_ns, size_t speed)
{
    return exp(-M_LN10 * (double)elapsed_ns / SETTLING_NS[speed]);
}

void decay_restart(struct decay *decay, uint32_t *epochs)
{
    decay->previous_epoch = decay->epoch;
    decay->epoch = ++*epochs;
    for (size_t speed = 0; speed < SPEEDS; speed++) {
        decay->carry.at[speed] = decay->scale.at[speed];
        decay->weight.at[speed] *= decay->scale.at[speed];
        decay->scale.at[speed] = 1;
    }
}

void decay_advance(struct decay *decay, uint64_t length_ns, uint32_t *epochs)
{
    struct smoothed kept;
    for (size_t speed = 0; speed < SPEEDS; speed++) {
        kept.at[speed] = decay->frames < OUTRIGHT_FRAMES ? 0 : decay_factor(length_ns, speed);
        decay->scale.at[speed] *= kept.at[speed];
    }
    if (decay->scale.at[0] < SMALLEST_SCALE) {
        decay_restart(decay, epochs);
    }
    for (size_t speed = 0; speed < SPEEDS; speed++) {
        decay->weight.at[speed] = (1 - kept.at[speed]) / decay->scale.at[speed];
    }
    add_capped(&decay->frames, 1);
    add_capped(&decay->elapsed_ns, length_ns);
}
