/*
 * Readings of a thread's CPU time, switches and faults, for a fraction of what one at every edge
 * would cost. stalls.c turns them into blocked and preempted time.
 *
 * An edge compares its stamp with its ring's deadline, which is never more than CHECK_NS ahead. The
 * first edge past it sets the next. If it is late by as much again, it ends a long gap and takes a
 * reading, so a wait of twice CHECK_NS is always read at the edge that ends it. Otherwise a reading
 * is taken once in DENSE_PERIOD_NS, for the faults and the briefest switches.
 *
 * The CPU clock is read only after a switch, as until then it runs with the wall clock. That halves
 * the cost. It also keeps the scheduler from preempting right there, at the edge of a zone, which
 * it does when a reading of the clock shows it that the thread's slice is used up.
 */
#ifndef CLIENT_FOLD_CPU_READING_H
#define CLIENT_FOLD_CPU_READING_H

#include "client/os/usage.h"

enum {
    CHECK_NS = 25 * 1000,
    DENSE_PERIOD_NS = 250 * 1000,
    /* A hypervisor can take the processor without any switch. */
    CPU_CLOCK_PERIOD_NS = 10 * 1000 * 1000,
};

/* The data of an EVENT_CPU_READING. All zero is none. */
struct cpu_reading {
    uint64_t at;     /* in ticks */
    uint64_t cpu_at; /* when the CPU clock was last read, */
    uint64_t cpu_ns; /* and what it said */
    struct thread_counts counts;
    uint32_t thread;
};

/*
 * Updates the calling thread's last reading if an edge at `stamp` is to take one, having passed
 * `deadline`. Returns whether it did. Safe in a signal handler.
 */
bool cpu_reading_renew(struct cpu_reading *last, uint64_t stamp, uint64_t deadline,
                       double ticks_per_ns);

#endif
