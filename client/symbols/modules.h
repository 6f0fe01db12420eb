/* The executable and the shared libraries in which hooks have run. It takes no lock. */
#ifndef CLIENT_SYMBOLS_MODULES_H
#define CLIENT_SYMBOLS_MODULES_H

#include "client/symbols/image.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MODULE_LIMIT = 1 << 14, NO_MODULE = 0, MODULE_PATH_BYTES = 1024 };

/* One time that a file was loaded. It is noted at once, as it may be gone when the worker looks. */
struct module {
    _Atomic bool loaded;    /* set with release order once the rest is filled in */
    _Atomic bool has_hooks; /* relaxed */
    bool is_executable;
    bool is_running_file;     /* OS_EXECUTABLE_PATH leads to it */
    struct file_version file; /* that was at its path */
    void *start;
    uintptr_t bias; /* what was added to the addresses in its file */
    uint64_t name_hash;
    struct image *image;
    bool tried_image;
    char path[MODULE_PATH_BYTES];
};

/* The number of the module that holds `address`, or NO_MODULE. Safe in a signal handler. */
uint32_t modules_find(const void *address);
struct module *modules_at(uint32_t number);
uint32_t modules_last(void);

/* Call it after a dlclose. Returns whether any module has gone. */
bool modules_notice_unloads(void);

/* For a module that has just been loaded, where an earlier build of it may have been. */
uint32_t modules_find_anew(const void *address);

/* For one thread at a time: its file, which is read when first asked for. NULL if that is
 * unreadable, or has been replaced by another build. */
struct image *modules_image(uint32_t number);
/* The same, or NULL for a module that is not loaded or has no hooks. */
struct image *modules_instrumented_image(uint32_t number);
/* For a forked child that found another thread inside libdw: files are read anew. */
void modules_abandon_images(void);

#endif
