#include "server/recording/folder.h"

#include "server/export/recording_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

struct retired_file {
    struct retired_file *prev, *next;
    struct folder_file file;
    ino_t inode;
    struct timespec finished;
};

struct folder {
    const char *path;
    int fd;
    uint64_t max_bytes;
    uint64_t total_bytes;
    unsigned created_count;
    struct retired_file *retired; /* oldest first */
    size_t retired_count;
};

/* A file that cannot be remembered stays, and goes on counting against the limit. */
static void remember(struct folder *folder, const struct folder_file *file,
                     const struct stat *status)
{
    struct retired_file *retired = malloc(sizeof *retired);
    if (retired) {
        *retired = (struct retired_file){
            .file = *file, .inode = status->st_ino, .finished = status->st_mtim};
        DL_APPEND(folder->retired, retired);
        folder->retired_count++;
    }
}

/* Only a recording under a name that a collector gives, and that no other collector is writing. */
static void adopt(struct folder *folder, const char *name)
{
#define DIGITS_2 "[0-9][0-9]"
#define DIGITS_6 DIGITS_2 DIGITS_2 DIGITS_2
    static const char pattern[] = "*[0-9]-" DIGITS_2 DIGITS_6 "T" DIGITS_6 "Z-*" DIGITS_6 ".iprof";
    struct folder_file file;
    if (fnmatch(pattern, name, 0) != 0 || strlen(name) >= sizeof file.name) {
        return;
    }
    int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        return;
    }
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && is_recording(fd) &&
        (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)) {
        memcpy(file.name, name, strlen(name) + 1);
        file.size = (uint64_t)status.st_size;
        folder->total_bytes += file.size;
        remember(folder, &file, &status);
    }
    close(fd);
}

static int by_age(const struct retired_file *a, const struct retired_file *b)
{
    if (a->finished.tv_sec != b->finished.tv_sec) {
        return a->finished.tv_sec < b->finished.tv_sec ? -1 : 1;
    }
    int by_nanoseconds = (int)(a->finished.tv_nsec - b->finished.tv_nsec);
    return by_nanoseconds ? by_nanoseconds : strcmp(a->file.name, b->file.name);
}

static void adopt_earlier_files(struct folder *folder)
{
    DIR *listing = opendir(folder->path);
    if (!listing) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        adopt(folder, entry->d_name);
    }
    closedir(listing);
    DL_SORT(folder->retired, by_age);
}

struct folder *folder_open(const char *path, uint64_t max_bytes, struct failure *failure)
{
    int fd = -1;
    if (mkdir(path, 0777) == 0 || errno == EEXIST) {
        fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    struct folder *folder = NULL;
    if (fd >= 0 && faccessat(fd, ".", W_OK | X_OK, 0) == 0) {
        folder = malloc(sizeof *folder);
    }
    if (!folder) {
        failure_set(failure, "cannot record to %s: %s", path, strerror(errno));
        if (fd >= 0) {
            close(fd);
        }
        return NULL;
    }
    *folder = (struct folder){.path = path, .fd = fd, .max_bytes = max_bytes};
    if (max_bytes != 0) {
        adopt_earlier_files(folder);
    }
    return folder;
}

void folder_close(struct folder *folder)
{
    while (folder->retired) {
        struct retired_file *first = folder->retired;
        folder->retired = first->next;
        free(first);
    }
    close(folder->fd);
    free(folder);
}

const char *folder_path(const struct folder *folder)
{
    return folder->path;
}

int folder_create_file(struct folder *folder, const char *label, struct folder_file *file)
{
    time_t now = time(NULL);
    struct tm utc;
    char date[sizeof "20261225T093000Z"];
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
    for (;;) {
        snprintf(file->name, sizeof file->name, "%.63s-%s-%06u.iprof", label, date,
                 ++folder->created_count);
        int fd =
            openat(folder->fd, file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, RECORDING_MODE);
        if (fd >= 0) {
            flock(fd, LOCK_EX | LOCK_NB);
        }
        if (fd >= 0 || errno != EEXIST) {
            return fd;
        }
    }
}

static void delete_oldest(struct folder *folder)
{
    struct retired_file *oldest = folder->retired;
    /* Somebody may have put another file under that name. */
    struct stat status;
    if (fstatat(folder->fd, oldest->file.name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_ino == oldest->inode && (uint64_t)status.st_size == oldest->file.size) {
        unlinkat(folder->fd, oldest->file.name, 0);
    }
    folder->total_bytes -= oldest->file.size;
    folder->retired_count--;
    DL_DELETE(folder->retired, oldest);
    free(oldest);
}

bool folder_make_room(struct folder *folder, size_t size, struct failure *failure)
{
    if (folder->max_bytes == 0) {
        return true;
    }
    while (size <= folder->max_bytes && folder->total_bytes + size > folder->max_bytes &&
           folder->retired) {
        delete_oldest(folder);
    }
    return folder->total_bytes + size <= folder->max_bytes ||
           FAIL(failure, "cannot record to %s: --record-max is too small for these programs",
                folder->path);
}

void folder_count_bytes(struct folder *folder, size_t size)
{
    folder->total_bytes += size;
}

void folder_retire_file(struct folder *folder, const struct folder_file *file, int fd)
{
    if (file->size == 0) {
        unlinkat(folder->fd, file->name, 0);
        return;
    }
    struct stat status;
    if (folder->max_bytes == 0 || fstat(fd, &status) != 0) {
        return;
    }
    if (folder->retired_count >= MAX_FOLDER_FILES) {
        delete_oldest(folder);
    }
    remember(folder, file, &status);
}
