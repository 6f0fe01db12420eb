#include "server/export/recording_file.h"

#include "protocol/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_recording(int fd)
{
    char start[WIRE_MAGIC_BYTES];
    ssize_t count = pread(fd, start, sizeof start, 0);
    return count > 0 && memcmp(start, WIRE_MAGIC, (size_t)count) == 0;
}

static bool cannot_record(const char *path, struct failure *failure)
{
    return FAIL(failure, "cannot record to %s: %s", path, strerror(errno));
}

bool recording_file_check(const char *path, struct failure *failure)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
        return true;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return errno == ENOENT || cannot_record(path, failure);
    }
    bool may_move = is_recording(fd);
    close(fd);
    return may_move ||
           FAIL(failure, "%s is not an iprof recording, and is left alone: choose another name",
                path);
}

/* A file system that has no locks has no other run's lock either. */
static bool take_lock(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static bool create_numbered(struct recording_file *file)
{
    const char *slash = strrchr(file->name, '/');
    const char *base = slash ? slash + 1 : file->name;
    const char *dot = strrchr(base, '.');
    const char *extension = dot && dot > base ? dot : base + strlen(base);
    errno = EEXIST;
    for (unsigned number = 1; file->fd < 0 && errno == EEXIST; number++) {
        if (snprintf(file->numbered, PATH_MAX, "%.*s.%u%s", (int)(extension - file->name),
                     file->name, number, extension) >= PATH_MAX) {
            errno = ENAMETOOLONG;
        } else {
            file->fd =
                open(file->numbered, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, RECORDING_MODE);
        }
    }
    file->is_new = true;
    return file->fd >= 0 && take_lock(file->fd);
}

/* Returns false with errno set. */
static bool open_regular(struct recording_file *file, const char *path, bool existed)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, RECORDING_MODE);
    if (fd < 0) {
        return false;
    }
    /* Between the opening and the lock, a run that has since ended may have moved the file. */
    struct stat opened, named;
    bool is_ours = take_lock(fd) && fstat(fd, &opened) == 0 && stat(path, &named) == 0 &&
                   opened.st_ino == named.st_ino;
    if (!realpath(path, file->name)) {
        snprintf(file->name, PATH_MAX, "%s", path);
    }
    /* An empty file is used as it is: a script may have made it, and may hold it open. */
    if (is_ours && opened.st_size == 0 && (!existed || opened.st_uid == geteuid())) {
        (void)fchmod(fd, RECORDING_MODE);
        file->fd = fd;
        file->has_name = true;
        file->is_new = !existed;
        return true;
    }
    if (is_ours) {
        file->old_fd = fd;
    } else {
        close(fd);
    }
    return create_numbered(file);
}

bool recording_file_open(struct recording_file *file, const char *path, struct failure *failure)
{
    *file = (struct recording_file){.fd = -1, .old_fd = -1};
    if (!recording_file_check(path, failure)) {
        return false;
    }
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        file->has_name = true;
        return file->fd >= 0 || cannot_record(path, failure);
    }
    if (!open_regular(file, path, exists)) {
        cannot_record(path, failure);
        recording_file_close(file, false);
        return false;
    }
    return true;
}

bool recording_file_is_displaced(const struct recording_file *file)
{
    return !file->has_name && file->old_fd < 0;
}

/* For NFS, which cannot exchange. Neither name is ever free for another run to take. */
static bool exchange_through_links(const char *one, const char *other)
{
    char links[2][PATH_MAX + 8];
    snprintf(links[0], sizeof links[0], "%s.old", other);
    snprintf(links[1], sizeof links[1], "%s.new", other);
    if (link(one, links[0]) != 0) {
        return false;
    }
    bool is_linked = link(other, links[1]) == 0;
    if (is_linked && rename(links[1], one) == 0) {
        return rename(links[0], other) == 0;
    }
    int error = errno;
    unlink(links[0]);
    if (is_linked) {
        unlink(links[1]);
    }
    errno = error;
    return false;
}

bool recording_file_give_name(struct recording_file *file, bool ours)
{
    if (file->old_fd < 0 || file->has_name == ours) {
        return true;
    }
    if (renameat2(AT_FDCWD, file->name, AT_FDCWD, file->numbered, RENAME_EXCHANGE) != 0 &&
        (errno != EINVAL || !exchange_through_links(file->name, file->numbered))) {
        return false;
    }
    file->has_name = ours;
    return true;
}

bool recording_file_close(struct recording_file *file, bool keep)
{
    if (!keep && file->fd >= 0 && file->is_new && recording_file_give_name(file, false)) {
        unlink(file->has_name ? file->name : file->numbered);
    }
    if (file->old_fd >= 0) {
        close(file->old_fd);
    }
    return file->fd < 0 || close(file->fd) == 0;
}
