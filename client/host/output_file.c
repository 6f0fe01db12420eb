#include "client/host/output_file.h"

#include "client/os/file.h"
#include "client/os/process.h"
#include "client/os/time.h"
#include "protocol/bounds.h"
#include "protocol/greeting.h"

#include <errno.h>
#include <inttypes.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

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
    if (pattern[0] != '/' && os_working_directory(directory)) {
        for (const char *c = directory; *c; c++) {
            fits &= *c == '%' ? append(out, "%%", 2) : append(out, c, 1);
        }
        fits &= append(out, "/", 1);
    }
    fits &= append(out, pattern, strlen(pattern));
    out[fits ? strlen(out) : 0] = '\0';
    return fits;
}

static bool expand(char path[static PATH_MAX], const char *pattern, const char *const ids[static 2])
{
    bool fits = true;
    path[0] = '\0';
    for (const char *c = pattern; fits && *c; c++) {
        if (c[0] == '%' && (c[1] == 'p' || c[1] == 's')) {
            const char *id = ids[*++c == 's'];
            fits = append(path, id, strlen(id));
        } else {
            fits = append(path, c, 1);
            c += c[0] == '%' && c[1] == '%';
        }
    }
    return fits;
}

/* run.iprof becomes run.ID.iprof. */
static bool insert_id(char out[static PATH_MAX], const char *path, const char *id)
{
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *extension = *base ? strrchr(base + 1, '.') : NULL;
    extension = extension ? extension : base + strlen(base);
    out[0] = '\0';
    return append(out, path, (size_t)(extension - path)) && append(out, ".", 1) &&
           append(out, id, strlen(id)) && append(out, extension, strlen(extension));
}

/* The new name is created first, since a rename would replace whatever has it. */
static bool move_aside(const char *path, uint32_t number)
{
    char real[PATH_MAX];
    char aside[PATH_MAX];
    char id[ID_BYTES];
    if (!os_resolve_links(path, real)) {
        return false;
    }
    for (uint64_t step = 1;; number += (uint32_t)(1 + os_random() % step), step *= 2) {
        snprintf(id, sizeof id, "%" PRIu32, number);
        int fd = insert_id(aside, real, id) ? os_open_to_write(aside, OPEN_ONLY_NEW) : -1;
        /* Its lock tells a process that wants this name that the empty file is not free. */
        bool is_ours = fd >= 0 && os_try_lock_file(fd) && os_status(fd).size == 0;
        bool moved = is_ours && os_rename(real, aside);
        os_close(fd);
        if (is_ours || (fd < 0 && errno != EEXIST) || step > UINT32_MAX) {
            return moved;
        }
    }
}

/* Returns false where the file is no recording. A greeting that is cut leaves `writer` zero. */
static bool read_writer(const char *path, struct hello *writer)
{
    char start[WIRE_MAGIC_BYTES + WIRE_LENGTH_BYTES + MAX_COMMAND_BYTES + 3 * MAX_NAME_BYTES];
    alignas(max_align_t) char texts[sizeof start];
    struct arena arena = arena_within(texts, sizeof texts);
    struct bytes input = {start, os_read_file(path, start, sizeof start)};
    struct bytes message;
    *writer = (struct hello){0};
    if (wire_take_magic(&input, NULL) != WIRE_READY) {
        return false;
    }
    if (wire_take_message(&input, sizeof start, &message, NULL) == WIRE_READY) {
        wire_decode(message, &hello_schema, writer, &arena, NULL);
    }
    *writer = (struct hello){.pid = writer->pid, .started_unix_ns = writer->started_unix_ns};
    return true;
}

/* A writer that lives has only stopped for a while, or has become this program by exec. */
static bool displace_recording(struct output_file *file)
{
    struct hello writer;
    file->name_was_foreign = !read_writer(file->path, &writer);
    return !file->name_was_foreign &&
           !os_process_has_lived_since(writer.pid, writer.started_unix_ns) &&
           move_aside(file->path, writer.pid ? writer.pid : 1);
}

/* One from our time is a relative's: the parent's if that has ended, else a child's. */
static bool displace_report(struct output_file *file, int fd)
{
    struct hello writer;
    if (read_writer(file->path, &writer)) {
        return false; /* a report does not replace a recording */
    }
    uint64_t written_ns = os_status(fd).modified_unix_ns;
    bool is_before_load = written_ns < os_load_unix_ns();
    if (os_is_orphan() || (is_before_load && written_ns % NS_PER_US == HAD_CHILDREN_NS)) {
        return !os_process_has_lived_since(os_process_id(), written_ns + NS_PER_MS) &&
               os_empty_file(fd);
    }
    return is_before_load ? os_empty_file(fd) : move_aside(file->path, 1);
}

/* Fails with EEXIST where the name is not to be had. Whoever holds a file's lock decides its fate.
 */
static int take_name(struct output_file *file, enum output_kind kind, bool may_displace)
{
    enum { MOST_TRIES = 8 };
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        int fd = os_open_to_write(file->path,
                                  OPEN_CREATES | (kind == OUTPUT_RECORDING ? OPEN_PRIVATE : 0U));
        if (fd < 0 || !os_status(fd).is_regular) {
            return fd;
        }
        bool is_locked = os_try_lock_file(fd);
        struct os_file_status status = os_status(fd);
        bool has_moved = !os_is_same_file(status.id, os_status_of_path(file->path).id);
        if (is_locked && !has_moved && status.size == 0) {
            if (kind == OUTPUT_RECORDING) {
                os_make_private(fd);
            }
            return fd;
        }
        bool is_free =
            has_moved ||
            (is_locked && may_displace &&
             (kind == OUTPUT_RECORDING ? displace_recording(file) : displace_report(file, fd)));
        os_close(fd);
        if (!is_free) {
            break;
        }
    }
    errno = EEXIST;
    return -1;
}

int output_file_create(struct output_file *file, const char *pattern, enum output_kind kind,
                       uint64_t session, struct failure *failure)
{
    char pid[ID_BYTES];
    char id[ID_BYTES];
    snprintf(pid, sizeof pid, "%" PRIu32, os_process_id());
    snprintf(id, sizeof id, "%016" PRIx64, session);
    const char *const ids[] = {pid, id};
    bool is_unique = strstr(pattern, "%p") || strstr(pattern, "%s");
    char plain[PATH_MAX];
    int fd = -1;
    file->name_was_foreign = false;
    if (expand(plain, pattern, ids)) {
        memcpy(file->path, plain, sizeof plain);
        errno = EEXIST;
        fd = file->is_second && !is_unique ? -1 : take_name(file, kind, !file->is_second);
    }
    for (size_t i = 0; fd < 0 && errno == EEXIST && i < sizeof ids / sizeof *ids; i++) {
        fd = insert_id(file->path, plain, ids[i]) ? take_name(file, kind, false) : -1;
    }
    if (fd < 0) {
        failure_set(failure, "cannot write %.300s: %s", file->path[0] ? file->path : plain,
                    os_error_text(errno));
        file->path[0] = '\0';
        return -1;
    }
    if (file->name_was_foreign) {
        failure_set(failure, "%.200s is no recording, and is left alone: recording to %.200s",
                    plain, file->path);
    }
    file->id = os_status(fd).id;
    file->is_second = true;
    return fd;
}

int output_file_resume(const struct output_file *file)
{
    int fd = file->path[0] ? os_open_to_write(file->path, 0) : -1;
    if (fd >= 0 && !(os_is_same_file(os_status(fd).id, file->id) && os_try_lock_file(fd))) {
        os_close(fd);
        return -1;
    }
    return fd;
}
