/* What the public calls have in common. */
#ifndef SERVER_LOCAL_PUBLIC_H
#define SERVER_LOCAL_PUBLIC_H

#include "protocol/failure.h"

#include <errno.h>
#include <stddef.h>

/* Puts errno back at the end of the scope. */
#define KEEP_ERRNO() int kept_errno __attribute__((cleanup(public_restore_errno), unused)) = errno

static inline void public_restore_errno(const int *kept)
{
    errno = *kept;
}

/* Logs why the call failed, and returns -1. */
__attribute__((format(printf, 1, 2))) int public_fail(const char *format, ...);

/* The size of a struct up to the end of `member`. */
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

/*
 * Copies a caller's struct, which starts with its size and may be NULL, older or newer, into the
 * zeroed `known`. A size of 0 is `first_size`, that of the first release.
 */
void public_read_struct(void *known, size_t known_size, const void *given, size_t first_size);

#endif
