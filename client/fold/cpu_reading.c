#include "client/fold/cpu_reading.h"

#include "client/os/thread.h"

static bool has_passed(uint64_t since, uint64_t stamp, double ticks_per_ns, double ns)
{
    return (double)(int64_t)(stamp - since) >= ns * ticks_per_ns;
}

bool cpu_reading_renew(struct cpu_reading *last, uint64_t stamp, uint64_t deadline,
                       double ticks_per_ns)
{
    /* A copy, so that a signal handler which interrupts the calls below finds a whole one. */
    struct cpu_reading next = *last;
    bool is_due = has_passed(deadline, stamp, ticks_per_ns, CHECK_NS) ||
                  has_passed(next.at, stamp, ticks_per_ns, DENSE_PERIOD_NS);
    if ((next.thread && !is_due) || !os_own_counts(&next.counts)) {
        return false;
    }
    next.at = stamp;
    if (!next.thread || next.counts.blocks != last->counts.blocks ||
        next.counts.preemptions != last->counts.preemptions ||
        has_passed(next.cpu_at, stamp, ticks_per_ns, CPU_CLOCK_PERIOD_NS)) {
        next.thread = next.thread ? next.thread : os_thread_id();
        next.cpu_at = stamp;
        next.cpu_ns = os_own_cpu_ns();
    }
    if (next.cpu_ns == 0) {
        return false;
    }
    *last = next;
    return true;
}
