#include "viewer/top/parts/notices.h"

#include "server/export/caption.h"
#include "viewer/top/screen/format.h"

#include <inttypes.h>
#include <sys/wait.h>

enum { MAX_NOTICES = 512, MAX_NOTICE_BYTES = 2048, MAX_SUGGESTED = 8 };

struct gathering {
    struct app *app;
    struct notices notices;
};

__attribute__((format(printf, 3, 4))) static void note(struct gathering *gathering, uint32_t color,
                                                       const char *format, ...)
{
    char text[MAX_NOTICE_BYTES];
    FORMAT_ARGUMENTS(text, format);
    struct notices *notices = &gathering->notices;
    const char *kept = arena_text(&gathering->app->scratch, text);
    if (kept != NULL && notices->items != NULL && notices->count < MAX_NOTICES) {
        notices->items[notices->count++] = (struct notice){kept, color};
    }
}

const char *notices_command_fate(struct app *app)
{
    char text[96];
    int status = app->output.status;
    if (WIFSIGNALED(status)) {
        snprintf(text, sizeof text, "was killed by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    } else {
        snprintf(text, sizeof text, "exited with status %d", WEXITSTATUS(status));
    }
    const char *kept = arena_text(&app->scratch, text);
    return kept != NULL ? kept : "has ended";
}

static void note_source(struct gathering *gathering)
{
    struct app *app = gathering->app;
    int64_t overdue_ms = fetcher_overdue_ms(&app->fetcher);
    if (app->fetcher.offline && app_has_figures(app)) {
        note(gathering, COLOR_BAD, "Lost the collector, and trying again: %s",
             app->fetcher.failure.text);
    } else if (overdue_ms > 0 && !app->fetcher.offline) {
        note(gathering, COLOR_BAD, "The collector has not answered for %" PRId64 " s",
             overdue_ms / 1000);
    }
    if (app->output.ended && app->output.status != 0) {
        note(gathering, COLOR_BAD, "The command %s", notices_command_fate(app));
    }
    if (app->source != NULL && *source_notice(app->source) != '\0') {
        note(gathering, COLOR_QUIET, "%s", source_notice(app->source));
    }
    for (size_t i = 0; app->source != NULL && i <= app->base.count; i++) {
        const struct source *source = i == 0 ? app->source : app->base.sources[i - 1];
        const char *warning;
        for (size_t index = 0; (warning = source_warning(source, index)) != NULL; index++) {
            note(gathering, COLOR_WARNING, "%s", warning);
        }
    }
}

static void note_summary(struct gathering *gathering, const struct summary *summary)
{
    for (size_t i = 0; i < summary->problems.count; i++) {
        const struct problem *problem = &summary->problems.items[i];
        note(gathering, COLOR_WARNING, "%s ×%" PRIu64 ": %s", problem->kind, problem->count,
             problem->explanation);
    }
    if (summary->lost_frames > 0) {
        note(gathering, COLOR_WARNING,
             "Gaps (×): %" PRIu64
             " frames were lost on the way or aged out; the totals still count them",
             summary->lost_frames);
    }
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        if (process->state == SESSION_LOST) {
            note(gathering, COLOR_WARNING,
                 "%s %u ended without a goodbye: it crashed, was killed or was cut off",
                 process->name, process->pid);
        }
    }
    for (int are_off = 0; are_off < 2; are_off++) {
        struct failure line = caption_functions(summary, are_off);
        if (*line.text) {
            note(gathering, COLOR_QUIET, "%s", line.text);
        }
    }
    if (summary->kept_frames_only) {
        note(gathering, COLOR_QUIET,
             "Percentiles, and one thread's totals, cover only the frames that are kept");
    }
}

static void note_zones(struct gathering *gathering, const struct answer *answer)
{
    char names[MAX_NOTICE_BYTES / 2] = "";
    size_t suggested = 0;
    size_t distorted = 0;
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        if (row->zone.kind == ZONE_OVERFLOW) {
            note(gathering, COLOR_WARNING,
                 "(overflow) holds what is past a limit, so hier times are lower bounds");
        }
        distorted += row->distorted;
        if (row->distorted && row->zone.flags & ZONE_COMPILED && suggested < MAX_SUGGESTED) {
            size_t used = strlen(names);
            snprintf(names + used, sizeof names - used, "%s%.*s", suggested++ > 0 ? "," : "",
                     CUT_TO(100, row->zone.name));
        }
    }
    if (suggested > 0) {
        note(gathering, COLOR_WARNING, "~ too short to measure; try IPROF_EXCLUDE='%s'", names);
    }
    if (distorted > suggested) {
        note(gathering, COLOR_QUIET,
             "~ marks calls so short that measuring them (%s each) distorts them",
             readout_duration(answer->summary.zone_cost_ns).text);
    }
}

struct notices notices_gather(struct app *app)
{
    struct gathering gathering = {
        app, {.items = arena_array(&app->scratch, MAX_NOTICES, sizeof(struct notice))}};
    note_source(&gathering);
    note_summary(&gathering, &app->answer.summary);
    note_zones(&gathering, &app->answer);
    if (app->output.ended && app->output.status == 0) {
        note(&gathering, COLOR_QUIET, "The command %s", notices_command_fate(app));
    }
    return gathering.notices;
}
