/*
 * Linked with --wrap=tick_timing_update, it keeps the sampled clock from handing over on a busy
 * machine. It prints instead how late the ticks were, which is the time that may go to any zone.
 */
#include "client/runtime/tick_timing.h"

#include <stdatomic.h>
#include <stdio.h>

static _Atomic uint64_t late_ns; /* sequentially consistent */

void __real_tick_timing_update(struct tick_timing *, uint64_t, uint64_t, uint64_t);

void __wrap_tick_timing_update(struct tick_timing *timing, uint64_t now_ns, uint64_t delay_ns,
                               uint64_t marks)
{
    late_ns += delay_ns;
    __real_tick_timing_update(timing, now_ns, 0, marks);
}

__attribute__((destructor)) static void print_lateness(void)
{
    fprintf(stderr, "stalled %f\n", (double)late_ns / 1e6);
}
