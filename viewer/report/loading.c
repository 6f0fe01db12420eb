#include "viewer/report/loading.h"

#include "viewer/common/viewer.h"
#include "viewer/source/clock.h"

#include <unistd.h>

/* A load that is over sooner shows nothing. */
enum { QUIET_MS = 300 };

struct progress {
    int64_t started_ms;
    int shown_percent; /* -1 while nothing is shown */
};

static bool show_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    struct progress *progress = context;
    int percent =
        done_bytes < total_bytes ? (int)(100 * (double)done_bytes / (double)total_bytes) : 100;
    if (total_bytes > 0 && percent != progress->shown_percent &&
        clock_now_ms() - progress->started_ms > QUIET_MS) {
        progress->shown_percent = percent;
        fprintf(stderr, "\rLoading %3d%%", percent);
    }
    return true;
}

static void tell(const char *line)
{
    viewer_complain(VIEWER_REPORT, "%s", line);
}

struct source *load_source(struct source_options options, struct failure *failure)
{
    struct progress progress = {clock_now_ms(), -1};
    options.tell = tell;
    if (isatty(STDERR_FILENO)) {
        options.on_progress = show_progress;
        options.progress_context = &progress;
    }
    struct source *source = source_open(&options, failure);
    if (progress.shown_percent >= 0) {
        fputs("\r            \r", stderr);
    }
    return source;
}
