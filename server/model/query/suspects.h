/* What the search for a frame's culprit works on. */
#ifndef SERVER_MODEL_QUERY_SUSPECTS_H
#define SERVER_MODEL_QUERY_SUSPECTS_H

#include "server/model/query/usual.h"

/* A zone in a channel, and how far it is over its usual. */
struct suspect {
    const struct channel_zone *place; /* NULL for none */
    const struct entry *entry;
    double excess_ns;    /* less what it was preempted for */
    double preempted_ns; /* over the usual */
    const struct usual_row *figures;
    double longest_ns; /* of its calls; looked up only for the culprit, in the timeline */
};

struct search {
    struct inquiry *inquiry;
    const struct session *session;
    double third_ns; /* of the frame's excess: what a culprit must explain */
    double stretch;  /* the frame's length over its usual */
    LIST(struct suspect) suspects;
    double *preempted_ns; /* by channel, over the usual */
    bool *usually_works;  /* by channel: it ran a zone that most frames have */

    LIST(struct span) spans; /* with positions for ids; empty without a timeline */
    LIST(struct stall) stalls;
};

/* A function that is only taken for a wait zone can work too, as `main` does around its sleep. */
static inline bool waits(const struct suspect *suspect)
{
    const uint32_t flags = suspect->entry->flags, cpu = QUANTITY_OF(MEASURE_CPU);
    double more_cpu_ns = suspect->figures->now.of[cpu] - suspect->figures->usual.of[cpu];
    bool has_worked =
        (flags & ZONE_COMPILED) && more_cpu_ns > suspect->excess_ns / 2 && more_cpu_ns > 0;
    return (flags & ZONE_WAIT) && !has_worked;
}

static inline bool usually_blocks(const struct suspect *suspect)
{
    const struct figures *usual = &suspect->figures->usual;
    return usual->of[QUANTITY_OF(MEASURE_BLOCKED)] > usual->self_ns / 2;
}

static inline uint32_t flags_of(const struct search *search, uint32_t channel)
{
    return search->session->channels.items[channel].definition.flags;
}

static inline uint64_t end_of(const struct span *span)
{
    return span->offset_ns + span->length_ns;
}

static inline bool span_holds(const struct span *outer, const struct span *inner)
{
    return inner->channel == outer->channel && inner->offset_ns >= outer->offset_ns &&
           end_of(inner) <= end_of(outer);
}

static inline bool is_span_of(const struct span *span, const struct channel_zone *place)
{
    return span->channel == place->channel && span->zone == place->zone;
}

/* The first of the longest, or NULL where the timeline has none. */
static inline const struct span *longest_span_of(const struct search *search,
                                                 const struct channel_zone *place)
{
    const struct span *longest = NULL;
    for (size_t i = 0; i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        if (is_span_of(span, place) && (!longest || span->length_ns > longest->length_ns)) {
            longest = span;
        }
    }
    return longest;
}

#endif
