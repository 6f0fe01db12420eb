#include "client/ondemand/governor.h"

#include <stdlib.h>

#define FULL_CREDIT_NS 9e6
/* Counts that grow older than this would hide what has changed, when something does. */
#define YOUNG_NS UINT64_C(100000000)
/* It aims below the limit, so that the next swing of the work does not cost another function. */
#define AIM 0.7
/* Of that aim and of the credit, for rare functions. A short count alone would spare none. */
#define SPARED 0.05
/* However dear calls are thought to be, the program's own work is taken to be this much of all. */
#define LEAST_OWN_WORK 0.25

static void count_from_now(struct governor *governor)
{
    governor->is_counting = true;
    governor->counted_from = governor->last;
}

void governor_start(struct governor *governor, struct governor_reading now)
{
    governor->credit_ns = FULL_CREDIT_NS;
    governor->last = now;
    count_from_now(governor);
}

static double cost_ns(const struct governor *governor, struct governor_reading from)
{
    return (double)(governor->last.calls - from.calls) * governor->call_ns +
           (double)(governor->last.samples_ns - from.samples_ns);
}

static double allowed_ns(const struct governor *governor, struct governor_reading from)
{
    double all_ns = (double)(governor->last.cpu_ns - from.cpu_ns);
    /* The clock of a thread that runs is stale by up to a tick, but its hooks have taken so long.
     */
    double hooks_ns = cost_ns(governor, from) / 2;
    all_ns = all_ns > hooks_ns ? all_ns : hooks_ns;
    double own_ns = all_ns - hooks_ns;
    return governor->share * (own_ns > all_ns * LEAST_OWN_WORK ? own_ns : all_ns * LEAST_OWN_WORK);
}

enum governor_step governor_advance(struct governor *governor, struct governor_reading now)
{
    struct governor_reading before = governor->last;
    governor->last = now;
    governor->credit_ns += allowed_ns(governor, before) - cost_ns(governor, before);
    if (governor->credit_ns >= FULL_CREDIT_NS) {
        governor->credit_ns = FULL_CREDIT_NS;
        governor->is_counting &= now.cpu_ns - governor->counted_from.cpu_ns < YOUNG_NS;
    }
    if (governor->is_counting) {
        return governor->credit_ns < 0 ? GOVERNOR_CHOOSES : GOVERNOR_COUNTS;
    }
    if (governor->credit_ns >= FULL_CREDIT_NS / 2) {
        return GOVERNOR_RESTS;
    }
    governor->credit_ns = FULL_CREDIT_NS / 2;
    count_from_now(governor);
    return GOVERNOR_BEGINS;
}

/* Its cost, times that cost's share of its time. A single call, which may not have ended, says
 * nothing. */
static double wastefulness(const struct function_load *load)
{
    double ticks = (double)(load->ticks + load->calls);
    return load->calls > 1 ? load->cost_ns * load->cost_ns / ticks : 0;
}

static int compare_loads(const void *left, const void *right)
{
    double a = wastefulness(left), b = wastefulness(right);
    return (a < b) - (a > b);
}

static int compare_costs(const void *left, const void *right)
{
    double a = ((const struct function_load *)left)->cost_ns;
    double b = ((const struct function_load *)right)->cost_ns;
    return (a < b) - (a > b);
}

/* However short a function is, it stays on if its few calls make no difference. */
static size_t spare_the_rare(struct function_load *chosen, size_t count, double spare_ns)
{
    if (count > 0) {
        qsort(chosen, count, sizeof *chosen, compare_costs);
    }
    for (; count > 1 && chosen[count - 1].cost_ns <= spare_ns; count--) {
        spare_ns -= chosen[count - 1].cost_ns;
    }
    return count;
}

size_t governor_choose(struct governor *governor, struct function_load *loads, size_t count)
{
    double all_ns = 0, aim_ns = AIM * allowed_ns(governor, governor->counted_from);
    uint64_t samples = governor->last.samples - governor->counted_from.samples;
    double sample_ns = (double)(governor->last.samples_ns - governor->counted_from.samples_ns) /
                       (double)(samples ? samples : 1);
    for (size_t i = 0; i < count; i++) {
        loads[i].cost_ns =
            (double)loads[i].calls * governor->call_ns + (double)loads[i].samples * sample_ns;
        all_ns += loads[i].cost_ns;
    }
    if (count > 0) {
        qsort(loads, count, sizeof *loads, compare_loads);
    }
    size_t chosen = 0;
    for (; chosen < count && all_ns > aim_ns && loads[chosen].calls > 1; chosen++) {
        all_ns -= loads[chosen].cost_ns;
    }
    governor->credit_ns = FULL_CREDIT_NS / 2;
    count_from_now(governor);
    return spare_the_rare(loads, chosen, SPARED * (aim_ns + FULL_CREDIT_NS));
}
