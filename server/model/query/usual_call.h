/* A zone's usual call, and what a slow one has over it. docs/numbers.md has the rules. */
#ifndef SERVER_MODEL_QUERY_USUAL_CALL_H
#define SERVER_MODEL_QUERY_USUAL_CALL_H

#include "server/model/query/steps.h"
#include "server/model/store/slow_calls.h"

struct usual_calls {
    struct inquiry *inquiry;
    struct length_sources sources;
    struct usual_length *of_entry;
    bool knows_waits;

    /* What ran in the calls of one entry, by entry, but for the kept ones over `outlier_ns`. */
    uint32_t summed_entry;
    double outlier_ns;
    struct inside_sum *inside;
    double calls, hier_ns;
    double regular_ns; /* in a call, of the zones that most have */
    bool *is_inside;   /* scratch, by node */
};

/* A task has no callees in the tree, and no one channel. So each of its zones comes with this. */
struct zone_of_task {
    struct figures usual; /* in a task that took `usual_length_ns` */
    double usual_length_ns;
    const char *channel;
};

bool usual_calls_open(struct inquiry *inquiry, struct usual_calls *usual);

bool usual_call_is_known(struct usual_calls *usual, uint32_t entry);

/* All of it where the zone has no usual. Waiting does not count in a zone that mostly waits. */
double usual_call_excess_ns(struct usual_calls *usual, uint32_t entry,
                            const struct kept_call *call);

/* Gives the row its verdict, and its zones their usual. `entries` has the entry of each of those,
 * and `of_task` is NULL or has an item for each. */
bool usual_call_judge(struct usual_calls *usual, const struct choice *choice, uint32_t entry,
                      const struct slow_call *call, const uint32_t *entries,
                      const struct zone_of_task *of_task, struct slow_call_row *row);

#endif
