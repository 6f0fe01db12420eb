#include "viewer/top/state/easing.h"

#include <math.h>
#include <stdbool.h>

static const double easing_ms = 120;

void easing_step(struct eased_scale *scale, double target, int64_t now_ms)
{
    bool at_rest = scale->shown == scale->target;
    double elapsed_ms = at_rest ? easing_ms / 2 : (double)(now_ms - scale->updated_ms);
    double ratio = target > 0 ? pow(scale->shown / target, exp(-elapsed_ms / easing_ms)) : 0;
    scale->shown = ratio > 0 && fabs(ratio - 1) > 0.03 ? target * ratio : target;
    scale->target = target;
    scale->updated_ms = now_ms;
}
