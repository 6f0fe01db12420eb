/* A report as the library holds it: the public part, and what the overlay's graph needs. */
#ifndef SERVER_LOCAL_REPORT_H
#define SERVER_LOCAL_REPORT_H

#include "server/local/own_model.h"

#include <iprof/local.h>

struct report {
    iprof_report shown;     /* first, so that a pointer to one is a pointer to the other */
    struct arena arena;     /* all that the others point to */
    struct answer answer;   /* all zero after a failure */
    const iprof_view *view; /* that it was made of; only ever compared */
    uint64_t made_ns;
    bool was_drawn;   /* by an overlay, since the last update */
    bool has_overlay; /* it was drawn before that update, so its rows are in the order for a screen
                       */
    struct failure title;
};

static inline const struct report *report_of(const iprof_report *shown)
{
    return (const struct report *)shown;
}

static inline void report_note_drawing(const iprof_report *shown)
{
    ((struct report *)shown)->was_drawn = true;
}

static inline unsigned report_color(const struct zone_info *zone)
{
    return IPROF_RGB(0, 0, 0) | zone->color;
}

#endif
