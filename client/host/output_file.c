#include "client/host/output_file.h"

#include "client/os/descriptor.h"
#include "client/os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ID_BYTES = 24 };

static bool append(char path[static PATH_MAX], const char *text, size_t length)
{
    size_t used = strlen(path);
    if (used + length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path + used, text, length);
    path[used + length] = '\0';
    return true;
}

bool output_file_anchor(char out[static PATH_MAX], const char *pattern)
{
    char directory[PATH_MAX];
    bool fits = true;
    out[0] = '\0';
    if (pattern[0] != '/' && getcwd(directory, sizeof directory)) {
        for (const char *c = directory; *c; c++) {
            fits &= *c == '%' ? append(out, "%%", 2) : append(out, c, 1);
        }
        fits &= append(out, "/", 1);
    }
    fits &= append(out, pattern, strlen(pattern));
    out[fits ? strlen(out) : 0] = '\0';
    return fits;
}

bool output_file_claim(const char *variable)
{
    char note[64];
    snprintf(note, sizeof note, "%s_TAKEN", variable);
    const char *value = secure_getenv(variable);
    const char *taken = secure_getenv(note);
    if (!value || !*value) {
        return false;
    }
    if (taken && strcmp(taken, value) == 0) {
        return true;
    }
    setenv(note, value, 1);
    return false;
}

/* `suffix`, if there is one, goes before the extension. */
static bool expand(char path[static PATH_MAX], const char *pattern, const char *const ids[static 2],
                   const char *suffix)
{
    const char *base = strrchr(pattern, '/') ? strrchr(pattern, '/') + 1 : pattern;
    const char *extension = *base ? strrchr(base + 1, '.') : NULL;
    bool fits = true;
    path[0] = '\0';
    for (const char *c = pattern; fits; c++) {
        if (suffix && (extension ? c == extension : !*c)) {
            fits = append(path, ".", 1) && append(path, suffix, strlen(suffix));
        }
        if (!*c) {
            break;
        }
        if (c[0] == '%' && (c[1] == 'p' || c[1] == 's')) {
            const char *id = ids[*++c == 's'];
            fits = fits && append(path, id, strlen(id));
        } else {
            fits = fits && append(path, c, 1);
            c += c[0] == '%' && c[1] == '%';
        }
    }
    return fits;
}

/* Fails with EEXIST where the file is not ours to replace. */
static int create(const char *path, bool may_replace)
{
    int fd = descriptor_open(path, O_WRONLY | O_CREAT | O_NONBLOCK | (may_replace ? 0 : O_EXCL));
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        return fd;
    }
    bool in_use = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (in_use || ftruncate(fd, 0) != 0) {
        int error = in_use ? EEXIST : errno;
        descriptor_close(fd);
        errno = error;
        return -1;
    }
    return fd;
}

int output_file_resume(const char *path)
{
    int fd = descriptor_open(path, O_WRONLY | O_APPEND | O_NONBLOCK);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        descriptor_close(fd);
        return -1;
    }
    return fd;
}

int output_file_create(const char *pattern, bool inherited, uint64_t session,
                       char path[static PATH_MAX], struct failure *failure)
{
    char pid[ID_BYTES];
    char id[ID_BYTES];
    snprintf(pid, sizeof pid, "%ld", (long)getpid());
    snprintf(id, sizeof id, "%016" PRIx64, session);
    const char *const ids[] = {pid, id};
    const char *const suffixes[] = {NULL, pid, id};
    bool is_unique = strstr(pattern, "%p") || strstr(pattern, "%s");
    for (size_t i = inherited && !is_unique; i < sizeof suffixes / sizeof *suffixes; i++) {
        int fd = expand(path, pattern, ids, suffixes[i]) ? create(path, i == 0 && !inherited) : -1;
        if (fd >= 0) {
            return fd;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    failure_set(failure, "cannot write %.300s: %s", path, os_error_text(errno));
    return -1;
}
