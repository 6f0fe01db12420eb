/* One file of a recording, while it is written. */
#ifndef SERVER_RECORDING_PIECE_H
#define SERVER_RECORDING_PIECE_H

#include "protocol/buffer.h"
#include "server/export/recording_file.h"
#include "server/recording/folder.h"

#include <stdatomic.h>

/* A process's name and pid, made safe as the start of a file name. */
struct piece_label {
    char text[64];
};

/* Bytes on their way to a piece. */
struct piece_job {
    struct piece_job *next;
    struct piece *piece;
    struct bytes bytes;
};

struct piece {
    /* The recorder's thread alone. */
    bool begun;          /* it has the magic word */
    const void *speaker; /* whose hello came last */

    /* The writer's thread alone. */
    struct piece_label label;
    struct folder_file file;
    const char *path;             /* of a file that the user named, which is in no folder */
    struct recording_file *named; /* that file */
    int fd;

    atomic_bool failed;
    struct piece_job last_job; /* so that finishing needs no memory */
};

struct piece_label piece_label(const char *name, uint32_t pid);

/* A piece for a folder. Its file is made with its first bytes. */
struct piece *piece_new(const struct piece_label *label);

/*
 * A recording that is already there moves aside once the first bytes are written, and comes back if
 * later ones cannot be. `path` outlives the piece.
 */
struct piece *piece_open_path(const char *path, struct failure *failure);

/* After a failure the file ends with the bytes before these, and takes no more. */
bool piece_write(struct piece *piece, struct folder *folder, struct bytes bytes,
                 struct failure *failure);

/* Any thread may ask. */
bool piece_has_failed(const struct piece *piece);

/* Closes the file and frees the piece. */
bool piece_finish(struct piece *piece, struct folder *folder, struct failure *failure);

#endif
