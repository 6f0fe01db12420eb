/* The calls by which a thread leaves functions without returning: longjmp, catch and vfork. */
#ifndef CLIENT_OS_AUTO_DETOURS_H
#define CLIENT_OS_AUTO_DETOURS_H

#include <stdint.h>

struct os_detour_hooks {
    void (*land)(const void *stack); /* the thread goes on with this stack pointer */
    /* The child shares the thread's memory. What the first returns is given to the second. */
    uintptr_t (*before_vfork)(void);
    void (*after_vfork)(uintptr_t saved); /* in the parent */
};

/* In the modules that are loaded now, unless this one can be unloaded. Call it from a constructor.
 * `hooks` are static. */
void os_watch_detours(const struct os_detour_hooks *hooks);

#endif
