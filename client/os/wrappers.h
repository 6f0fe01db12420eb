/*
 * The calls of the C library that the client stands in front of: those that change a thread's
 * rights or need it to be alone, and those that end the program without running its exit handlers.
 */
#ifndef CLIENT_OS_WRAPPERS_H
#define CLIENT_OS_WRAPPERS_H

#include <stdbool.h>

/* Each may run in a signal handler. None runs in a child that shares its parent's memory. */
struct os_wrapper_hooks {
    bool (*before_change)(void); /* of rights or namespaces */
    bool (*before_exec)(void);
    void (*after_call)(
        void); /* follows either of those that returned true, unless the exec succeeds */
    void (*before_exit)(void);
};

/* Call it once, as the library loads. `hooks` are static. */
void os_wrap_calls(const struct os_wrapper_hooks *hooks);

#endif
