#include "server/export/output.h"

#include "server/export/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_DRAFT_NAMES = 1000 };

/* Where a path leads. The static functions here return false or -1 with the cause in errno. */
struct target {
    char path[PATH_MAX];
    size_t folder_length; /* of `path` through its last slash */
    int descriptor;       /* one of ours that the path stands for, or -1 */
    bool exists;
    struct stat status;
};

static bool set_name(struct target *target, const char *name)
{
    size_t kept = *name == '/' ? 0 : target->folder_length;
    size_t size = strlen(name) + 1;
    if (kept + size > sizeof target->path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(target->path + kept, name, size);
    const char *slash = strrchr(target->path, '/');
    target->folder_length = slash ? (size_t)(slash + 1 - target->path) : 0;
    return true;
}

/* For a link in /proc/self/fd, where /dev/stdout and /dev/fd lead. */
static int descriptor_of_link(const struct target *target, const struct stat *link)
{
    struct stat proc, opened;
    char *end;
    long number = strtol(target->path + target->folder_length, &end, 10);
    bool is_ours = *end == '\0' && number >= 0 && number <= INT_MAX &&
                   stat("/proc/self/fd", &proc) == 0 && link->st_dev == proc.st_dev &&
                   fstat((int)number, &opened) == 0 && opened.st_dev == target->status.st_dev &&
                   opened.st_ino == target->status.st_ino;
    return is_ours ? (int)number : -1;
}

static bool follow_links(struct target *target)
{
    for (int links = 0; links < MAX_LINKS; links++) {
        struct stat link;
        if (lstat(target->path, &link) != 0 || !S_ISLNK(link.st_mode)) {
            return true;
        }
        target->descriptor = descriptor_of_link(target, &link);
        if (target->descriptor >= 0) {
            return true;
        }
        char name[PATH_MAX + 1] = "";
        if (readlink(target->path, name, PATH_MAX) < 0 || !set_name(target, name)) {
            return false;
        }
    }
    errno = ELOOP;
    return false;
}

static bool is_replaced(const struct target *target)
{
    return target->descriptor < 0 && (!target->exists || S_ISREG(target->status.st_mode));
}

static bool find_target(const char *path, struct target *target)
{
    *target = (struct target){.descriptor = -1};
    target->exists = stat(path, &target->status) == 0;
    if (!target->exists && (errno != ENOENT || *path == '\0')) {
        return false;
    }
    if (target->exists && S_ISDIR(target->status.st_mode)) {
        errno = EISDIR;
        return false;
    }
    if (!set_name(target, path) || !follow_links(target)) {
        return false;
    }
    /* Renaming would get around a file's being read-only. */
    return target->descriptor >= 0 || !target->exists || eaccess(path, W_OK) == 0;
}

static bool cannot_write(const char *path, struct failure *failure)
{
    return FAIL(failure, "cannot write %s: %s", path, strerror(errno));
}

static bool may_replace(const struct target *target, enum output_kind kind, struct failure *failure)
{
    if (!is_replaced(target) || !target->exists) {
        return true;
    }
    if (kind == OUTPUT_RECORDING) {
        return recording_file_check(target->path, failure);
    }
    int descriptor = open(target->path, O_RDONLY | O_CLOEXEC);
    bool is_precious = descriptor >= 0 && is_recording(descriptor);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return !is_precious || FAIL(failure, "the report would replace the recording %s", target->path);
}

bool output_check(const char *path, enum output_kind kind, struct failure *failure)
{
    struct target target;
    if (!find_target(path, &target)) {
        return cannot_write(path, failure);
    }
    return may_replace(&target, kind, failure) &&
           (!is_replaced(&target) ||
            (set_name(&target, ".") && eaccess(target.path, W_OK | X_OK) == 0) ||
            cannot_write(path, failure));
}

/* Unlike mkstemp, this leaves a new file's permissions to the umask. */
static int create_draft(const struct target *target, struct target *draft)
{
    *draft = *target;
    mode_t mode = target->exists ? target->status.st_mode & 0777 : 0666;
    int descriptor = -1;
    errno = EEXIST;
    for (int attempt = 0; descriptor < 0 && errno == EEXIST && attempt < MAX_DRAFT_NAMES;
         attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".iprof-%ld-%d.tmp", (long)getpid(), attempt);
        if (set_name(draft, name)) {
            descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        }
    }
    if (descriptor >= 0 && target->exists) {
        /* Both are a courtesy that not every user and file system can extend. */
        (void)!fchown(descriptor, target->status.st_uid, target->status.st_gid);
        (void)fchmod(descriptor, mode);
    }
    return descriptor;
}

/* Closes the descriptor. */
static bool write_descriptor(int descriptor, bool to_disk, const char *path, output_writer *write,
                             void *context, struct failure *failure)
{
    FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!out) {
        cannot_write(path, failure);
        if (descriptor >= 0) {
            close(descriptor);
        }
        return false;
    }
    bool written = write(context, out, failure);
    if (ferror(out) || (written && (fflush(out) != 0 || (to_disk && fsync(descriptor) != 0)))) {
        written = cannot_write(path, failure);
    }
    if (fclose(out) != 0 && written) {
        written = cannot_write(path, failure);
    }
    return written;
}

static bool write_recording(const char *path, output_writer *write, void *context,
                            struct failure *failure)
{
    struct recording_file file;
    if (!recording_file_open(&file, path, failure)) {
        return false;
    }
    bool written =
        write_descriptor(fcntl(file.fd, F_DUPFD_CLOEXEC, 0), true, path, write, context, failure) &&
        (recording_file_give_name(&file, true) || cannot_write(path, failure));
    if (!written) {
        (void)!ftruncate(file.fd, 0);
    }
    bool is_displaced = recording_file_is_displaced(&file);
    recording_file_close(&file, written);
    return written &&
           (!is_displaced ||
            FAIL(failure, "another run is writing %s, so this went to %s", path, file.numbered));
}

bool output_write(const char *path, enum output_kind kind, output_writer *write, void *context,
                  struct failure *failure)
{
    struct target target;
    if (!find_target(path, &target)) {
        return cannot_write(path, failure);
    }
    if (!is_replaced(&target)) {
        int descriptor = target.descriptor >= 0 ? fcntl(target.descriptor, F_DUPFD_CLOEXEC, 0)
                                                : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return write_descriptor(descriptor, false, path, write, context, failure);
    }
    if (!may_replace(&target, kind, failure)) {
        return false;
    }
    if (kind == OUTPUT_RECORDING) {
        return write_recording(path, write, context, failure);
    }
    struct target draft;
    int descriptor = create_draft(&target, &draft);
    bool written = write_descriptor(descriptor, true, path, write, context, failure) &&
                   (rename(draft.path, target.path) == 0 || cannot_write(path, failure));
    if (!written && descriptor >= 0) {
        unlink(draft.path);
    }
    return written;
}

struct export_call {
    export_function *export;
    struct asker asker;
    const struct query *query;
};

static bool call_export(void *context, FILE *out, struct failure *failure)
{
    const struct export_call *call = context;
    return call->export(call->asker, call->query, out, failure);
}

enum output_kind output_kind_of(export_function *export)
{
    return export == export_recording ? OUTPUT_RECORDING : OUTPUT_REPORT;
}

bool export_to_path(export_function *export, struct asker asker, const struct query *query,
                    const char *path, struct failure *failure)
{
    return output_write(path, output_kind_of(export), call_export,
                        &(struct export_call){export, asker, query}, failure);
}
