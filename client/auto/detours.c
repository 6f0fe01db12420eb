#include "client/auto/detours.h"

#include "client/auto/hooks.h"
#include "client/auto/patches.h"
#include "client/os/auto/detours.h"

#include <errno.h>

void detours_land(const void *stack)
{
    /* A thread that has had no event has nothing open, and would get a channel for nothing. */
    if (iprof_internal_thread.bound && !patches_are_all_off() && hooks_are_enabled()) {
        hooks_record(function_event(EVENT_EXIT, stack, TAG_OF_A_ZONE));
    }
}

/* The child's calls would never end in the parent, and its CPU clock is another. */
static uintptr_t stop_recording(void)
{
    static struct ring closed;
    struct thread *thread = &iprof_internal_thread;
    uintptr_t saved = (uintptr_t)thread->ring | thread->guarded;
    thread->guarded = true;
    thread->ring = &closed;
    return saved;
}

static void resume_recording(uintptr_t saved)
{
    struct thread *thread = &iprof_internal_thread;
    thread->ring = (struct ring *)(saved & ~(uintptr_t)1); /* NOLINT(performance-no-int-to-ptr) */
    thread->guarded = saved & 1;
}

void detours_watch(void)
{
    static const struct os_detour_hooks hooks = {detours_land, stop_recording, resume_recording};
    int saved_errno = errno;
    os_watch_detours(&hooks);
    errno = saved_errno;
}
