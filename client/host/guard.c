#include "client/host/guard.h"

#include "client/os/sanitizer.h"
#include "client/os/thread.h"

#include <errno.h>

struct ring closed_ring;

OS_THREAD_LOCAL struct thread this_thread = {.ring = &closed_ring};
extern _Thread_local struct thread iprof_internal_thread
    __attribute__((alias("this_thread"), visibility("default")));

struct guard guard_enter(void)
{
    struct guard guard = {.saved_errno = errno};
    os_hold_interruptions(&guard.programs);
    guard.floating_point = cpu_reset_floating_point();
    sanitizer_look_away();
    guard.was_guarded = this_thread.guarded;
    this_thread.guarded = true;
    this_thread.ring = &closed_ring;
    return guard;
}

void guard_leave(const struct guard *guard)
{
    this_thread.guarded = guard->was_guarded;
    if (this_thread.bound && !this_thread.guarded) {
        this_thread.ring = this_thread.bound->entry;
    }
    sanitizer_look_back();
    cpu_set_floating_point(guard->floating_point);
    os_restore_interruptions(&guard->programs);
    errno = guard->saved_errno;
}
