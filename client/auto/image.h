/* A module's file, read with libdw. Addresses are the file's own. One thread at a time uses it. */
#ifndef CLIENT_AUTO_IMAGE_H
#define CLIENT_AUTO_IMAGE_H

#include "client/auto/scopes.h"

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

struct symbol {
    uint64_t address, size;
    const char *name;
    int binding;
};

struct image {
    struct image *next;
    struct stat file;
    Dwfl_Module *module;
    struct buffer symbols; /* its functions, by address */
    bool has_scopes;
    struct scopes scopes;
};

/* The file's image from the list at `*images`, to which it is added if new. NULL if unreadable. */
struct image *image_open(struct image **images, const char *path);

/* The function that holds `address`, or NULL. */
const struct symbol *image_symbol(const struct image *image, uint64_t address);

/* The size of the frame at `address` by the unwind tables, or 0 if they give no fixed one. */
uint32_t image_frame_bytes(const struct image *image, uint64_t address);

/* Loads the debug information when it is first asked for. */
struct scopes *image_scopes(struct image *image, void (*show_life)(void));

#endif
