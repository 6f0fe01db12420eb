#include "client/host/log.h"

#include "client/host/guard.h"
#include "client/os/file.h"
#include "client/os/lock.h"
#include "client/os/thread.h"
#include "protocol/bounds.h"
#include "protocol/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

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
static struct os_lock lock;
static struct destination destination;
static struct queued_line queue[QUEUED_LINES];
static size_t queued, delivered;
static struct os_file_id first_stderr;

void log_on_load(void)
{
    first_stderr = os_stderr_id();
}

void log_configure(bool verbose, iprof_log_callback *callback, void *context)
{
    os_lock(&lock);
    destination = (struct destination){verbose, callback, context};
    os_unlock(&lock);
}

static void write_line(struct destination to, const char *category, iprof_log_level level,
                       const char *text, bool may_block)
{
    char printable[LINE_BYTES - 32];
    text_printable(printable, sizeof printable, text);
    if (to.callback) {
        to.callback(to.context, category, level, printable);
    } else if (level == IPROF_LOG_INFO || to.verbose) {
        char line[LINE_BYTES];
        size_t size = (size_t)snprintf(line, sizeof line, "%.16s: %s\n", category, printable);
        if (may_block) {
            os_write_stderr(line, size);
        } else {
            os_offer_to_stderr(first_stderr, line, size);
        }
    }
}

void log_now(const char *category, iprof_log_level level, const char *format, ...)
{
    int saved_errno = errno;
    struct guard guard = guard_enter();
    os_lock(&lock);
    struct destination to = destination;
    os_unlock(&lock);
    guard_leave(&guard);

    char raw[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    write_line(to, category, level, raw, true);
    errno = saved_errno;
}

void log_later(iprof_log_level level, const char *format, ...)
{
    os_lock(&lock);
    bool wanted = (level == LOG_ALWAYS || destination.verbose) && queued - delivered < QUEUED_LINES;
    if (wanted) {
        struct queued_line *line = &queue[queued++ % QUEUED_LINES];
        line->level = level;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(line->text, sizeof line->text, format, arguments);
        va_end(arguments);
    }
    os_unlock(&lock);
    if (wanted) {
        os_wake(&log_waiting);
    }
}

void log_deliver(void)
{
    for (;;) {
        os_lock(&lock);
        struct destination to = destination;
        bool any = delivered < queued;
        struct queued_line line = queue[delivered % QUEUED_LINES];
        delivered += any;
        os_unlock(&lock);
        if (!any) {
            return;
        }
        write_line(to, "iprof", line.level, line.text, false);
    }
}

void log_on_fork(void)
{
    os_reset_lock(&lock);
    delivered = queued;
}
