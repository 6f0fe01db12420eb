/* A graph's scale, which glides to a new range rather than jumping. */
#ifndef VIEWER_TOP_STATE_EASING_H
#define VIEWER_TOP_STATE_EASING_H

#include <stdint.h>

/* All zero takes its first target at once. */
struct eased_scale {
    double shown, target;
    int64_t updated_ms;
};

void easing_step(struct eased_scale *scale, double target, int64_t now_ms);

#endif
