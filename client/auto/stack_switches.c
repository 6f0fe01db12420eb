/* Tells the fold where a thread leaves a stack and comes back to it, as fibers do. */
#include "client/auto/hooks.h"
#include "client/os/auto/loader.h"
#include "client/os/stack_pointer.h"

typedef int context_switch(struct ucontext_t *from, const struct ucontext_t *to);

IPROF_API __attribute__((weak)) context_switch swapcontext;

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

/* Stands in front of the C library's. A stack may go on in another thread, so no TLS is kept. */
int swapcontext(struct ucontext_t *from, const struct ucontext_t *to)
{
    static _Atomic(context_switch *) found; /* relaxed */
    context_switch *real = atomic_load_explicit(&found, memory_order_relaxed);
    if (!real) {
        *(void **)&real = os_loaded_function(NULL, "swapcontext");
        real = real ? real : os_switch_context;
        atomic_store_explicit(&found, real, memory_order_relaxed);
    }
    if (!is_followed()) {
        return real(from, to);
    }
    uintptr_t place = (uintptr_t)CALLERS_STACK;
    hooks_record(event_body(EVENT_STACK_LEAVE, place));
    int result = real(from, to);
    hooks_record(event_body(EVENT_STACK_RETURN, place));
    return result;
}
