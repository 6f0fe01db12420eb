#include "server/recording/piece.h"

#include <errno.h>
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
    struct recording_file *named = malloc(sizeof *named);
    if (piece && named ? recording_file_open(named, path, failure)
                       : FAIL(failure, "out of memory")) {
        piece->path = path;
        piece->named = named;
        piece->fd = named->fd;
        return piece;
    }
    free(named);
    free(piece);
    return NULL;
}

static bool fail_with_errno(const struct piece *piece, const struct folder *folder,
                            struct failure *failure)
{
    return FAIL(failure, "cannot record to %s: %s", piece->path ? piece->path : folder_path(folder),
                strerror(errno));
}

static void keep_old_recording(struct piece *piece, struct failure *failure)
{
    if (recording_file_give_name(piece->named, false) && piece->file.size > 0) {
        failure_set(failure, "%s; it stays as it was, and the start of this run is in %s",
                    failure->text, piece->named->numbered);
    }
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
    if (piece->fd < 0) {
        return fail_with_errno(piece, folder, failure);
    }
    if (!write_all(piece->fd, bytes)) {
        fail_with_errno(piece, folder, failure);
        /* Pipes and devices have no length to cut. */
        (void)!ftruncate(piece->fd, (off_t)piece->file.size);
        if (piece->named && piece->named->old_fd >= 0) {
            keep_old_recording(piece, failure);
        }
        return false;
    }
    piece->file.size += bytes.size;
    if (piece->named && !recording_file_give_name(piece->named, true)) {
        fail_with_errno(piece, folder, failure);
        keep_old_recording(piece, failure);
        return false;
    }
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
    if (piece->named) {
        closed = recording_file_close(piece->named, piece->file.size > 0);
    } else if (piece->fd >= 0) {
        folder_retire_file(folder, &piece->file, piece->fd);
        closed = close(piece->fd) == 0;
    }
    closed = closed || fail_with_errno(piece, folder, failure);
    free(piece->named);
    free(piece);
    return closed;
}
