/* Finds what made the frame in scope slow, and why. docs/numbers.md has the rules. */
#ifndef SERVER_MODEL_QUERY_CULPRIT_H
#define SERVER_MODEL_QUERY_CULPRIT_H

#include "server/model/query/suspects.h"

enum { NAMED_SUSPECTS = 3 };

struct finding {
    uint32_t marker;        /* the channel that ended the frame, or NOWHERE */
    uint32_t channel;       /* the one to blame, or NOWHERE where the excess is spread */
    struct suspect culprit; /* none also where a thread was preempted all over */
    struct suspect besides; /* beside preemption: a zone whose own excess is a hitch too */
    enum reason reason;
    double excess_ns;            /* the culprit's, or for preemption the thread's */
    double reason_ns;            /* the part of it that the reason is */
    const struct lock_row *lock; /* for REASON_LOCK, where it is known */
    bool was_awaited;            /* by the thread that ended the frame */
    const struct entry *missed;  /* the wait for a tick that it came too late for, or NULL */
    struct suspect leaders[NAMED_SUSPECTS]; /* on that thread, the furthest over first */

    /* For (outside): the entries on either side of its longest stretch; NOWHERE is a frame mark. */
    bool has_gap;
    uint32_t before_gap, after_gap;
};

bool culprit_find(struct inquiry *inquiry, double frame_excess_ns, struct finding *finding);

/* Where the machine is blamed for most of `excess_ns`: notes `work` if it is at fault as well. */
void culprit_blame_besides(struct finding *finding, const struct suspect *work, double usual_ns,
                           double excess_ns);

/* For `longest_ns`. 0 without a span, and for one that recurses, as it then holds other calls. */
double culprit_longest_call_ns(const struct span *spans, size_t count, const struct span *longest);

/* Makes the suspect the culprit, with the largest part of its excess as the reason. */
void culprit_blame(struct finding *finding, const struct suspect *suspect);

#endif
