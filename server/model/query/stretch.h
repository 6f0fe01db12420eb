/* A stretch of time, from the frames that are kept and the periods of those that have aged out. */
#ifndef SERVER_MODEL_QUERY_STRETCH_H
#define SERVER_MODEL_QUERY_STRETCH_H

#include "server/model/query/inquiry.h"
#include "server/model/store/period_sum.h"
#include "server/model/store/slow_calls.h"

struct series_stretch {
    uint64_t first, end;         /* the kept frames that it holds */
    struct period_extent extent; /* of all its frames, aged ones too */
    struct histogram frame_ns;
    uint64_t unnumbered_ns;
    uint64_t lost; /* frames that are, or may be, in the stretch and in none of its figures */
    bool has_aged;
};

/* One session's part. Times count from the session's start. */
struct session_stretch {
    uint64_t from_ns, to_ns;
    struct series_stretch *series; /* by position */
    struct period_sum sum;         /* of them all */
    bool has_calls;                /* sum.call_ns is of nearly all its calls, and of no others */
    struct histogram *cut_call_ns; /* like it, of the seconds that are partly inside; or NULL */
    uint64_t beyond_ns;            /* how much of those seconds lies outside */
};

/* Settles the times, and leaves the choices that ran then. Call it before the catalog is made. */
bool inquiry_place_stretch(struct inquiry *inquiry);

/* Fills in the choice's stretch, and adds it to the summary's scope. */
bool stretch_add_up(struct inquiry *inquiry, struct choice *choice);

/* A period that reaches into it is in as a whole, so that a budget misses no frame. */
bool stretch_takes_period(const struct session_stretch *stretch,
                          const struct period_extent *extent);

/* A message has about a second of calls, and one that reaches past either end is left out. */
bool stretch_takes_calls(const struct choice *choice, const struct period_extent *extent);

/* Fills in sum.call_ns, has_calls and cut_call_ns. */
bool stretch_add_up_calls(struct inquiry *inquiry, const struct choice *choice);

/* Whether that time of the session is in scope. It always is, but for a stretch. */
static inline bool choice_holds_time(const struct choice *choice, uint64_t ns)
{
    return !choice->stretch || (ns >= choice->stretch->from_ns && ns < choice->stretch->to_ns);
}

/* Whether any of that call lies in scope, as it may then be the stretch's longest. */
static inline bool choice_touches_call(const struct choice *choice, const struct kept_call *call)
{
    return !choice->stretch || (kept_call_end_ns(call) > choice->stretch->from_ns &&
                                call->start_ns < choice->stretch->to_ns);
}

#endif
