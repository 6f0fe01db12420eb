#include "server/recording/piece.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LABEL_NAME_BYTES = 48 };

struct piece_label piece_label(const char *name, uint32_t pid)
{
    char safe[LABEL_NAME_BYTES + 1] = {0};
    for (size_t i = 0; i < LABEL_NAME_BYTES && name[i]; i++) {
        char c = name[i];
        bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        /* A leading dash would read as an option. */
        safe[i] = (char)(is_plain || (c == '-' && i > 0) ? c : '_');
    }
    struct piece_label label;
    snprintf(label.text, sizeof label.text, "%s-%u", *safe ? safe : "unnamed", pid);
    return label;
}

struct piece *piece_new(const struct piece_label *label)
{
    struct piece *piece = calloc(1, sizeof *piece);
    if (piece) {
        piece->label = *label;
        piece->fd = -1;
    }
    return piece;
}

struct piece *piece_open_path(const char *path, struct failure *failure)
{
    struct piece *piece = piece_new(&(struct piece_label){""});
    if (piece && (piece->path = strdup(path))) {
        piece->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        piece->created = piece->fd >= 0;
        if (!piece->created && errno == EEXIST) {
            piece->fd = open(path, O_WRONLY | O_CLOEXEC);
        }
        if (piece->fd >= 0) {
            return piece;
        }
    }
    failure_set(failure, "cannot record to %s: %s", path, strerror(errno));
    if (piece) {
        free(piece->path);
    }
    free(piece);
    return NULL;
}

static bool fail_with_errno(const struct piece *piece, const struct folder *folder,
                            struct failure *failure)
{
    return FAIL(failure, "cannot record to %s: %s", piece->path ? piece->path : folder_path(folder),
                strerror(errno));
}

/* Pipes and devices have no length to cut, which is no failure. */
static bool cut_to_whole_bytes(const struct piece *piece)
{
    return ftruncate(piece->fd, (off_t)piece->file.size) == 0 || errno == EINVAL;
}

static bool write_all(int fd, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = write(fd, bytes.data + done, bytes.size - done);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

static bool append(struct piece *piece, struct folder *folder, struct bytes bytes,
                   struct failure *failure)
{
    if (folder && !folder_make_room(folder, bytes.size, failure)) {
        return false;
    }
    if (piece->fd < 0) {
        piece->fd = folder_create_file(folder, piece->label.text, &piece->file);
    }
    if (piece->fd < 0 || (piece->file.size == 0 && !cut_to_whole_bytes(piece))) {
        return fail_with_errno(piece, folder, failure);
    }
    if (!write_all(piece->fd, bytes)) {
        fail_with_errno(piece, folder, failure);
        cut_to_whole_bytes(piece);
        return false;
    }
    piece->file.size += bytes.size;
    if (folder) {
        folder_count_bytes(folder, bytes.size);
    }
    return true;
}

bool piece_write(struct piece *piece, struct folder *folder, struct bytes bytes,
                 struct failure *failure)
{
    bool written = append(piece, folder, bytes, failure);
    /* Relaxed, as is the load in piece_has_failed: the flag publishes nothing else. */
    atomic_store_explicit(&piece->failed, !written, memory_order_relaxed);
    return written;
}

bool piece_has_failed(const struct piece *piece)
{
    return atomic_load_explicit(&piece->failed, memory_order_relaxed);
}

bool piece_finish(struct piece *piece, struct folder *folder, struct failure *failure)
{
    bool closed = true;
    if (piece->fd >= 0) {
        if (folder) {
            folder_retire_file(folder, &piece->file, piece->fd);
        } else if (piece->created && piece->file.size == 0) {
            unlink(piece->path);
        }
        closed = close(piece->fd) == 0 || fail_with_errno(piece, folder, failure);
    }
    free(piece->path);
    free(piece);
    return closed;
}
