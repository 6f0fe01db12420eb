/* What the public calls have in common. */
#ifndef SERVER_LOCAL_PUBLIC_H
#define SERVER_LOCAL_PUBLIC_H

#include "client/base/cpu.h"
#include "protocol/failure.h"

#include <errno.h>
#include <stddef.h>

struct host_state {
    int error;
    struct cpu_floating_point floating_point;
};

/* Nothing traps in the rest of the scope, and at its end errno and the flags are put back. */
#define KEEP_HOST_STATE()                                                                          \
    struct host_state kept_state __attribute__((cleanup(public_restore_state), unused)) = {        \
        errno, cpu_reset_floating_point()}

static inline void public_restore_state(const struct host_state *kept)
{
    cpu_set_floating_point(kept->floating_point);
    errno = kept->error;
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
