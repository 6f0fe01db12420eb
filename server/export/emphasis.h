/* What a screen makes stand out, alike in iprof-top and the overlay. Red is for what needs action.
 */
#ifndef SERVER_EXPORT_EMPHASIS_H
#define SERVER_EXPORT_EMPHASIS_H

#include "protocol/answer.h"

/* For a user who names none: 60 or 30 frames a second, or near the median frame. 0 without frames.
 */
double emphasis_budget_ns(const struct summary *summary);

/* With a tenth to spare, as frames that are paced by the display scatter around its period. */
static inline bool emphasis_is_late(double length_ns, double budget_ns)
{
    return length_ns > budget_ns * 1.1;
}

static inline bool emphasis_is_red(const struct frame_info *frame, double budget_ns)
{
    return (frame->marks & MARK_HITCH) && emphasis_is_late((double)frame->length_ns, budget_ns);
}

/* Whether a zone is large enough, usually or in its worst frame, for its unevenness to matter. */
bool emphasis_heat_matters(const struct summary *summary, const struct zone_row *row, bool by_hier);

/* The next round number that is at least `value`. */
double emphasis_round_up(double value);

/* The value that `share` of them do not pass, or 0 for none. It reorders them. */
double emphasis_quantile(double *values, size_t count, double share);

/* The top of a graph of these: the largest, unless that would flatten the rest. It overwrites them.
 */
double emphasis_ceiling(double *values, size_t count);

/* `color`, unless it could be taken for a neighbour's or for red: then one that is far from all. */
uint32_t emphasis_color_apart(uint32_t color, const uint32_t *neighbours, size_t count);

#endif
