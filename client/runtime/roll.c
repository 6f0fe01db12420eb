#include "client/runtime/roll.h"

#include "client/host/guard.h"
#include "client/os/file.h"
#include "client/os/process.h"
#include "client/runtime/runtime.h"

#include <string.h>

void roll_sign(uint64_t session)
{
    const struct settings *settings = &runtime.settings;
    char path[256];
    if (!*settings->roll || *settings->file ||
        strlen(settings->roll) + strlen(settings->token) + sizeof "//" + 2 * sizeof session >
            sizeof path) {
        return;
    }
    char *end = stpcpy(stpcpy(stpcpy(stpcpy(path, settings->roll), "/"), settings->token), "/");
    for (int shift = 60; shift >= 0; shift -= 4) {
        *end++ = "0123456789abcdef"[session >> shift & 15];
    }
    *end = '\0';
    os_make_name(path);
}

bool roll_is_stray_child(void)
{
    static bool has_signed;
    /* A thread that forks is guarded until our handler has run in the child. */
    if (!runtime.is_original || *runtime.is_original || this_thread.guarded) {
        return false;
    }
    if (!has_signed) {
        struct guard guard = guard_enter();
        has_signed = true;
        roll_sign(os_random());
        guard_leave(&guard);
    }
    return true;
}
