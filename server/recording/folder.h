/* The directory of recordings: names new files, and deletes the oldest of them past a limit. */
#ifndef SERVER_RECORDING_FOLDER_H
#define SERVER_RECORDING_FOLDER_H

#include "protocol/failure.h"

#include <stddef.h>
#include <stdint.h>

/* Under a limit, the most finished files that are kept, as each takes memory to remember. */
enum { MAX_FOLDER_FILES = 20000 };

struct folder_file {
    char name[112];
    uint64_t size;
};

struct folder;

/*
 * Makes the directory if it is missing. A `max_bytes` of 0 means that nothing is ever deleted. Any
 * other counts the recordings that earlier collectors left there.
 */
struct folder *folder_open(const char *path, uint64_t max_bytes, struct failure *failure);
void folder_close(struct folder *folder);

const char *folder_path(const struct folder *folder);

/* Returns the descriptor of a file that was not there before, or -1 with errno set. */
int folder_create_file(struct folder *folder, const char *label, struct folder_file *file);

/* Deletes retired files until `size` more bytes are within the limit. */
bool folder_make_room(struct folder *folder, size_t size, struct failure *failure);
void folder_count_bytes(struct folder *folder, size_t size);

/* The file, still open as `fd`, is finished. An empty one is deleted at once. */
void folder_retire_file(struct folder *folder, const struct folder_file *file, int fd);

#endif
