#include "client/host/log.h"

#include "client/host/guard.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "protocol/bounds.h"
#include "protocol/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITE_PATIENCE_NS (400 * NS_PER_MS)

enum { QUEUED_LINES = 8, QUEUED_LINE_BYTES = 512, LINE_BYTES = MAX_NAME_BYTES + 256 };

struct queued_line {
    iprof_log_level level;
    char text[QUEUED_LINE_BYTES];
};

struct destination {
    bool verbose;
    iprof_log_callback *callback;
    void *context;
};

_Atomic uint32_t log_waiting;

/* Held only to copy, never while a line is written. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct destination destination;
static struct queued_line queue[QUEUED_LINES];
static size_t queued, delivered;
static struct stat first_stderr;

void log_on_load(void)
{
    fstat(STDERR_FILENO, &first_stderr);
}

/* A daemon gives its number to a file of its own, and a pipe that nobody reads would block. */
static bool stderr_takes_a_line(void)
{
    struct stat now;
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino &&
           poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) == 1;
}

void log_configure(bool verbose, iprof_log_callback *callback, void *context)
{
    pthread_mutex_lock(&lock);
    destination = (struct destination){verbose, callback, context};
    pthread_mutex_unlock(&lock);
}

/* A closed pipe must not end the program, so the signal that this write raises is taken back. */
static void write_without_sigpipe(const char *line, size_t size)
{
    sigset_t sigpipe;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    sigpending(&pending);
    if (write(STDERR_FILENO, line, size) < 0 && errno == EPIPE && !sigismember(&pending, SIGPIPE)) {
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void log_now(const char *category, iprof_log_level level, const char *format, ...)
{
    int saved_errno = errno;
    struct guard guard = guard_enter();
    pthread_mutex_lock(&lock);
    struct destination to = destination;
    pthread_mutex_unlock(&lock);
    guard_leave(&guard);

    char raw[LINE_BYTES];
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_printable(line, sizeof line - 32, raw);
    if (to.callback) {
        to.callback(to.context, category, level, line);
    } else if (level == IPROF_LOG_INFO || to.verbose) {
        int size = snprintf(raw, sizeof raw, "%.16s: %.*s\n", category, LINE_BYTES - 32, line);
        write_without_sigpipe(raw, (size_t)size);
    }
    errno = saved_errno;
}

void log_later(iprof_log_level level, const char *format, ...)
{
    pthread_mutex_lock(&lock);
    bool wanted = (level == LOG_ALWAYS || destination.verbose) && queued - delivered < QUEUED_LINES;
    if (wanted) {
        struct queued_line *line = &queue[queued++ % QUEUED_LINES];
        line->level = level;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(line->text, sizeof line->text, format, arguments);
        va_end(arguments);
    }
    pthread_mutex_unlock(&lock);
    if (wanted) {
        os_wake(&log_waiting);
    }
}

static bool has_line(bool *for_callback)
{
    pthread_mutex_lock(&lock);
    bool any = delivered < queued;
    *for_callback = destination.callback;
    pthread_mutex_unlock(&lock);
    return any;
}

static void deliver_lines(bool may_call_back)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        bool has_callback = destination.callback;
        bool any = delivered < queued && (may_call_back || !has_callback);
        struct queued_line line = queue[delivered % QUEUED_LINES];
        delivered += any;
        pthread_mutex_unlock(&lock);
        if (!any) {
            return;
        }
        if (has_callback || stderr_takes_a_line()) {
            log_now("iprof", line.level, "%s", line.text);
        }
    }
}

/* In a copy of the table, the program cannot replace stderr between the check and the write. */
static void *deliver_apart(void *unused)
{
    this_thread.guarded = true;
    os_copy_standard_descriptors();
    deliver_lines(false);
    return unused;
}

void log_deliver(void)
{
    bool for_callback;
    pthread_t writer;
    if (!has_line(&for_callback)) {
        return;
    }
    if (for_callback || !os_start_thread(&writer, deliver_apart, NULL)) {
        deliver_lines(true);
    } else if (!os_join_thread(writer, WRITE_PATIENCE_NS)) {
        pthread_detach(writer);
    }
}

void log_on_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    delivered = queued;
}
