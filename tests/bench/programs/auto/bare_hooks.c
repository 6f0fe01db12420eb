/* Hooks that store their function and a sampled time, and know nothing of longjmp or inlining. */
#include "tests/bench/programs/bare_profiler.h"

static volatile uint64_t sampled_time;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the compiler chooses these names. */
void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    bare_put(sampled_time, function);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    bare_put(sampled_time, function);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
