/* The hooks for code that passes its function to them, and the slow paths of all hooks. */
#ifndef CLIENT_AUTO_HOOKS_H
#define CLIENT_AUTO_HOOKS_H

#include "client/auto/call_sites.h"

/* libiprof-auto exports them as __cyg_profile_func_enter and _exit. */
IPROF_API void hooks_enter(void *function, void *function_return);
IPROF_API void hooks_exit(void *function, void *function_return);

static inline bool hooks_are_enabled(void)
{
    return __atomic_load_n(&iprof_enabled_, __ATOMIC_RELAXED);
}

/* The site, or NO_SITE for what is not to be recorded. */
uint32_t hooks_look_up(struct site_key key);
void hooks_record(uint64_t body);
uint64_t hooks_put_slowly(struct ring *ring, uint64_t stamp, uint64_t body);

#endif
