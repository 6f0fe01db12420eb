#include "client/host/guard.h"

#include "client/os/sanitizer.h"

#include <errno.h>

struct ring closed_ring;

_Thread_local struct thread this_thread
    __attribute__((tls_model("initial-exec"))) = {.ring = &closed_ring};
extern _Thread_local struct thread iprof_internal_thread
    __attribute__((alias("this_thread"), visibility("default")));

struct guard guard_enter(void)
{
    struct guard guard = {.saved_errno = errno};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &guard.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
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
    pthread_setcancelstate(guard->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &guard->signals, NULL);
    errno = guard->saved_errno;
}
