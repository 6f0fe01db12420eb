/* A report as the library holds it: the public part, and what the overlay's graph needs. */
#ifndef SERVER_LOCAL_REPORT_H
#define SERVER_LOCAL_REPORT_H

#include "server/local/graph_history.h"

#include <iprof/local.h>

struct report {
    iprof_report shown;   /* first, so that a pointer to one is a pointer to the other */
    struct arena arena;   /* all that the others point to */
    struct answer answer; /* all zero after a failure */
    struct graph_history history;
    struct failure title;
};

static inline const struct report *report_of(const iprof_report *shown)
{
    return (const struct report *)shown;
}

static inline unsigned report_color(const struct zone_info *zone)
{
    return IPROF_RGB(0, 0, 0) | zone->color;
}

#endif
