/* The functions that the loaded modules import by name. */
#ifndef CLIENT_OS_IMPORTS_H
#define CLIENT_OS_IMPORTS_H

#include <stddef.h>
#include <stdint.h>

/* Of a function of the C or C++ library, which the loader finds at `from`. */
struct os_redirection {
    const char *name;
    uintptr_t from, to;
};

/*
 * Each import that is bound to a `from`, or will be at its first call, then leads to its `to`. One
 * that leads elsewhere stays, and so does a table that the system keeps read-only.
 */
void os_redirect_imports(const struct os_redirection *redirections, size_t count);

#endif
