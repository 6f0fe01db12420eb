/* Stands in front of the C library's swapcontext, to tell when a thread changes its stack. */
#ifndef CLIENT_OS_AUTO_CONTEXTS_H
#define CLIENT_OS_AUTO_CONTEXTS_H

#include <stdbool.h>
#include <stdint.h>

/* `place` is the caller's stack pointer. A stack may go on in another thread. */
struct os_context_hooks {
    bool (*leave)(uintptr_t place); /* returns whether to call the other */
    void (*come_back)(uintptr_t place);
};

/* Until then, calls are only passed on. */
void os_watch_contexts(const struct os_context_hooks *hooks);

#endif
