#include "server/export/emphasis.h"

#include <math.h>

double emphasis_round_up(double value)
{
    static const double steps[] = {1, 1.5, 2, 3, 4, 5, 6, 8, 10};
    if (value <= 0) {
        return 0;
    }
    double magnitude = pow(10, floor(log10(value)));
    size_t step = 0;
    while (steps[step] < 10 && steps[step] * magnitude < value) {
        step++;
    }
    return steps[step] * magnitude;
}

double emphasis_budget_ns(const struct summary *summary)
{
    double median_ns = summary->frame_ns.p50;
    return summary->automatic_frames ? 0
           : median_ns < 17.5e6      ? 1e9 / 60
           : median_ns < 35e6        ? 1e9 / 30
                                     : emphasis_round_up(median_ns * 1.05);
}

bool emphasis_heat_matters(const struct summary *summary, const struct zone_row *row, bool by_hier)
{
    double time_ns = by_hier ? row->figures.hier_ns : row->figures.self_ns;
    /* The worst frame is known of hier time only, which says little of a zone that mostly calls. */
    double worst_ns = time_ns > row->figures.hier_ns / 2 ? row->per_frame_ns.max : 0;
    double frame_ns = fmax(emphasis_budget_ns(summary), summary->frame_ns.p50);
    return !(row->zone.flags & ZONE_WAIT) &&
           (time_ns > 0.02 * summary->scope_ns || worst_ns > 0.15 * frame_ns);
}

/* By selection in place: qsort may allocate, which drawing an overlay must not. */
double emphasis_quantile(double *values, size_t count, double share)
{
    if (count == 0) {
        return 0;
    }
    ptrdiff_t wanted = (ptrdiff_t)(share * (double)(count - 1));
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = values[wanted];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (values[left] < pivot) {
                left++;
            }
            while (values[right] > pivot) {
                right--;
            }
            if (left <= right) {
                double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < wanted ? left : low;
        high = left > wanted ? right : high;
    }
    return values[wanted];
}

double emphasis_ceiling(double *values, size_t count)
{
    size_t used = 0;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] > 0) {
            largest = fmax(largest, values[i]);
            values[used++] = values[i];
        }
    }
    /* Of a few, none is the odd one out. */
    return used < 8 ? largest : fmin(largest, 2.4 * emphasis_quantile(values, used, 0.85));
}

/* Squared, with the eye's weights for red, green and blue. Red itself always counts as near. */
static int distance_to_nearest(uint32_t color, const uint32_t *others, size_t count)
{
    static const int weights[] = {2, 4, 3};
    static const uint32_t reds[] = {0xff5f5f, 0xf00000};
    int nearest = INT32_MAX;
    for (size_t i = 0; i < count + 2; i++) {
        uint32_t other = i < count ? others[i] : reds[i - count];
        int distance = 0;
        for (int part = 0; part < 3; part++) {
            int step = (int)(color >> 8 * part & 255) - (int)(other >> 8 * part & 255);
            distance += weights[part] * step * step;
        }
        nearest = distance < nearest ? distance : nearest;
    }
    return nearest;
}

uint32_t emphasis_color_apart(uint32_t color, const uint32_t *neighbours, size_t count)
{
    /* Among a terminal's 256, and readable on black and on white. */
    static const uint32_t spares[] = {0x5f87ff, 0xd78700, 0x00afaf, 0xd75fd7, 0x87af00,
                                      0x00afd7, 0x875fff, 0x00af00, 0xaf875f, 0x008787};
    enum { SPARES = sizeof spares / sizeof *spares, ALIKE = 9 * 50 * 50 };
    uint32_t best = color;
    int farthest = distance_to_nearest(color, neighbours, count);
    for (size_t i = 0; i < SPARES && farthest < ALIKE; i++) {
        uint32_t spare = spares[(color + i) % SPARES];
        int distance = distance_to_nearest(spare, neighbours, count);
        best = distance > farthest ? spare : best;
        farthest = distance > farthest ? distance : farthest;
    }
    return best;
}
