#include "server/local/final_report.h"

#include "client/host/output_file.h"
#include "client/os/time.h"
#include "client/record/local_api.h"
#include "protocol/text.h"
#include "server/local/public.h"

#include <fcntl.h>
#include <iprof/local.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    char pattern[PATH_MAX]; /* absolute, "-" or empty */
    pid_t owner;            /* a child that it forks gets a name of its own */
    struct stat first_stderr;
} wanted;

static bool is_stderr(const char *pattern)
{
    return strcmp(pattern, "-") == 0;
}

void final_report_configure(void)
{
    char trimmed[PATH_MAX];
    const char *value = secure_getenv("IPROF_REPORT");
    value = text_trimmed(trimmed, sizeof trimmed, value ? value : "");
    if (!*value) {
        return;
    }
    if (is_stderr(value)) {
        wanted.pattern[0] = '-';
        fstat(STDERR_FILENO, &wanted.first_stderr);
    } else if (!iprof_internal_file_anchor(wanted.pattern, value)) {
        public_fail("IPROF_REPORT is too long for a path, so no report will be written");
    } else {
        wanted.owner = getpid();
    }
}

static bool is_open_as(const struct stat *file, int descriptor)
{
    struct stat open;
    return fstat(descriptor, &open) == 0 && open.st_dev == file->st_dev &&
           open.st_ino == file->st_ino;
}

/* The standard stream that the name leads to, as /dev/stdout does, or -1. Its file must not be
 * emptied. */
static int standard_stream_named(void)
{
    struct stat file;
    return stat(wanted.pattern, &file) != 0 || !S_ISREG(file.st_mode) ? -1
           : is_open_as(&file, STDOUT_FILENO)                         ? STDOUT_FILENO
           : is_open_as(&file, STDERR_FILENO)                         ? STDERR_FILENO
                                                                      : -1;
}

/* A stream of our own, as the program may have closed stderr's or made it wide. */
static FILE *open_destination(uint64_t session, struct failure *failure)
{
    int descriptor;
    int stream = is_stderr(wanted.pattern) ? STDERR_FILENO : standard_stream_named();
    if (stream >= 0) {
        descriptor = fcntl(stream, F_DUPFD_CLOEXEC, 0);
        failure_set(failure, "%s", strerror(errno));
    } else {
        descriptor = iprof_internal_report_create(wanted.pattern, wanted.owner != getpid(), session,
                                                  failure);
        /* A pipe's reader may be slower than we are. */
        fcntl(descriptor, F_SETFL, 0);
    }
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (descriptor >= 0 && !file) {
        failure_set(failure, "%s", strerror(errno));
        close(descriptor);
    }
    return file;
}

/* See output_file.h. */
static void stamp(FILE *file)
{
    struct stat status;
    if (fflush(file) == 0 && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
        siginfo_t child;
        bool has_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        now.tv_nsec += (has_children ? HAD_CHILDREN_NS : 0) - now.tv_nsec % (long)NS_PER_US;
        futimens(fileno(file), (struct timespec[]){now, now});
    }
}

void final_report_write(uint64_t session)
{
    /* Where stderr was replaced, its number may now be a file of the program's own. */
    if (!wanted.pattern[0] || !session ||
        (is_stderr(wanted.pattern) && !is_open_as(&wanted.first_stderr, STDERR_FILENO))) {
        return;
    }
    struct failure failure;
    FILE *file = open_destination(session, &failure);
    if (!file) {
        public_fail("no report: %s", failure.text);
        return;
    }
    const char *extension = strrchr(wanted.pattern, '.');
    bool csv = extension && strcasecmp(extension, ".csv") == 0;
    int result = iprof_report_write(NULL, csv ? IPROF_FORMAT_CSV : IPROF_FORMAT_TEXT, file);
    if (!is_stderr(wanted.pattern)) {
        stamp(file);
    }
    if (fclose(file) != 0 && result == 0) {
        public_fail("no report: %s", strerror(errno));
    }
}
