/* Tells the fold where a thread leaves a stack and comes back to it, as fibers do. */
#include "client/auto/hooks.h"
#include "client/os/auto/contexts.h"

/* Relaxed. A program that binds a channel to each fiber keeps their calls apart itself. */
static _Atomic bool binds_channels;

static bool is_followed(void)
{
    const struct thread *thread = &iprof_internal_thread;
    if (thread->bound && thread->bound != thread->own) {
        atomic_store_explicit(&binds_channels, true, memory_order_relaxed);
    }
    return hooks_are_enabled() && !atomic_load_explicit(&binds_channels, memory_order_relaxed);
}

static bool leave(uintptr_t place)
{
    if (!is_followed()) {
        return false;
    }
    hooks_record(event_body(EVENT_STACK_LEAVE, place));
    return true;
}

static void come_back(uintptr_t place)
{
    hooks_record(event_body(EVENT_STACK_RETURN, place));
}

/* Before those of the program. */
__attribute__((constructor(103))) static void watch_contexts(void)
{
    static const struct os_context_hooks hooks = {leave, come_back};
    os_watch_contexts(&hooks);
}
