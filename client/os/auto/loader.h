/* The dynamic loader and the files that it has loaded. libiprof has none of these. */
#ifndef CLIENT_OS_AUTO_LOADER_H
#define CLIENT_OS_AUTO_LOADER_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It still leads to the executable after a new build has replaced that. */
#define OS_EXECUTABLE_PATH "/proc/thread-self/exe"

struct loaded_file {
    void *start;
    uintptr_t bias;     /* what was added to the addresses in the file */
    const char *name;   /* as it was loaded, and empty for the executable */
    void *unwind_index; /* its .eh_frame_hdr, or NULL */
};

/* False while the loader still relocates the program. It uses nothing that needs that done. */
bool os_program_has_started(void);

/* These take no lock, and are safe in a signal handler. */
bool os_find_loaded_file(const void *address, struct loaded_file *file);
/* Makes its path absolute, as the program may change its directory. False if it does not fit. */
bool os_loaded_path(const struct loaded_file *file, char *path, size_t capacity);
/* Whether OS_EXECUTABLE_PATH is that file. It may be the loader, or an emulator. */
bool os_is_running_file(const char *path);
bool os_is_readable(void *const *word);

/* The same for one file under any name, and different once it has been rebuilt. */
struct file_version {
    uint64_t device, inode, size, changed_ns;
};

bool os_file_version(const char *path, struct file_version *version);
/* A descriptor for reading, or -1. Unless `real_path` is NULL, it gets the path without links. */
int os_open_code_file(const char *path, char real_path[PATH_MAX]);
void os_close_code_file(int descriptor);
/* All of a file, for os_unmap, or NULL. */
void *os_map_code_file(const char *path, size_t *size);
/* A file in memory, with no name. */
int os_create_code_file(void);
bool os_write_code_file(int descriptor, uint64_t offset, const void *data, size_t size);
/* The CRC-32 that a debug link has for its file. */
uint32_t os_code_file_checksum(int descriptor);

/* The function in that library, which is loaded if need be; with NULL, in any after this one. */
void *os_loaded_function(const char *library, const char *name);

#endif
