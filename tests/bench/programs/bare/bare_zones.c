/*
 * Stands in for libiprof in zone_cost.c. Besides what bare_profiler.h does, the first edge after a
 * pause asks the kernel for the thread's switches and CPU time.
 */
#include "tests/bench/programs/bare_profiler.h"

#include <iprof/iprof.h>
#include <sys/resource.h>

enum { PAUSE_TICKS = 1 << 20 };

int iprof_enabled_ = 1;
static _Thread_local uint64_t deadline;

__attribute__((noinline, cold)) static iprof_token read_cpu_time(uint64_t stamp)
{
    struct rusage usage;
    struct timespec time;
    getrusage(RUSAGE_THREAD, &usage);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    deadline = stamp + PAUSE_TICKS;
    return 1;
}

static inline iprof_token put(const void *name)
{
    uint64_t stamp = cpu_counter();
    bare_put(stamp, name);
    return stamp > deadline ? read_cpu_time(stamp) : 1;
}

iprof_token iprof_site_begin_(struct iprof_site_ *site)
{
    return put(site);
}

iprof_token iprof_dynamic_begin_(const char *name, const char *file, int line, unsigned color)
{
    (void)file, (void)line, (void)color;
    return put(name);
}

void iprof_zone_leave(iprof_token token)
{
    (void)token;
    put(NULL);
}

void iprof_frame(void)
{
    put(NULL);
}
