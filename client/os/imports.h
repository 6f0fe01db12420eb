/* The functions that the loaded modules import by name. */
#ifndef CLIENT_OS_IMPORTS_H
#define CLIENT_OS_IMPORTS_H

#include <stddef.h>
#include <stdint.h>

enum { OS_IMPORT_NAME_BYTES = 12 };

struct os_redirections {
    const char (*names)[OS_IMPORT_NAME_BYTES];
    const uintptr_t *targets; /* 0 leaves that name alone */
    size_t count;
};

/*
 * Binds those names anew, as the loader would have had it found the targets first. Call it from a
 * constructor, when no module is half loaded. A table that the system keeps read-only stays as it
 * is.
 */
void os_redirect_imports(struct os_redirections *redirections);

#endif
