/* Preloaded, it moves every clock on by STEP_S seconds with each reading, and at no other time. */
#ifndef STEP_S
#define STEP_S 1
#endif

#include <stdatomic.h>
#include <time.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static atomic_long readings; /* relaxed: it orders nothing */
    (void)clock_id;
    long step = atomic_fetch_add_explicit(&readings, 1, memory_order_relaxed);
    *tp = (struct timespec){.tv_sec = 1 + step * STEP_S};
    return 0;
}
