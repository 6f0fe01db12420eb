/* A module's file, read with libdw. Addresses are the file's own. One thread at a time uses it. */
#ifndef CLIENT_SYMBOLS_IMAGE_H
#define CLIENT_SYMBOLS_IMAGE_H

#include "client/os/auto/loader.h"
#include "client/symbols/scopes.h"

#include <elfutils/libdwfl.h>

struct symbol {
    uint64_t address, size;
    const char *name;
    int binding;
    bool is_imported; /* a stub, which a non-PIE executable makes a library's function's address */
};

struct image {
    struct image *next;
    struct file_version file;
    const char *path;
    Dwfl_Module *module;
    struct buffer symbols; /* its functions, by address */
    bool has_scopes;
    struct scopes scopes;
};

/* A file is read once, however often it is loaded. NULL if it is unreadable. */
struct image *image_open(const char *path);
void images_abandon(void);

/* The function that holds `address`, or NULL. */
const struct symbol *image_symbol(const struct image *image, uint64_t address);

/* The function that it defines under that name for other modules, or NULL. */
const struct symbol *image_export(const struct image *image, const char *name);

/* Of the frame at `address`, by the unwind tables. What they do not give is 0. */
struct frame_shape {
    uint32_t bytes;
    uint32_t bytes_above_return; /* where clang saves registers on aarch64 */
};

struct frame_shape image_frame_shape(const struct image *image, uint64_t address);

/* Loads the debug information when it is first asked for. */
struct scopes *image_scopes(struct image *image, void (*show_life)(void));

#endif
