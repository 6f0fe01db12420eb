#include "client/runtime/runtime.h"

#include <iprof/iprof.h>

/* Zeroed, which on Linux is also what its mutexes start as, so that it takes no room on disk. */
struct runtime runtime;

int iprof_enabled_ = 1;

void runtime_set_state(enum runtime_state state)
{
    __atomic_store_n(&iprof_enabled_, state != RUNTIME_STOPPED, __ATOMIC_RELAXED);
    atomic_store_explicit(&runtime.state, state, memory_order_release);
}
