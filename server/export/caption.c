#include "server/export/caption.h"

#include "server/export/table.h"

#include <inttypes.h>

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void write_process(const struct session_row *process, FILE *out)
{
    write_printable(process->name, out);
    if (!process->merged) {
        fprintf(out, " %" PRIu32, process->pid);
    }
}

void caption_write_processes(const struct summary *summary, FILE *out)
{
    uint64_t count = summary_process_count(summary);
    if (count > 0) {
        write_process(&summary->processes.items[0], out);
    }
    if (count > 1) {
        fprintf(out, " and %" PRIu64 " more process%s", count - 1, count == 2 ? "" : "es");
    }
}

static void write_run(const struct summary *summary, FILE *out)
{
    fputs(summary->was_reset ? "since the reset, " : "whole run, ", out);
    if (!summary->automatic_frames) {
        fprintf(out, "%" PRIu64 " frame%s in ", summary->frames, plural(summary->frames));
    }
    fputs(number_duration(summary->duration_ns).text, out);
}

static void write_scope(const struct query *query, const struct summary *summary, FILE *out)
{
    const char *frame = summary->automatic_frames ? "automatic frame" : "frame";
    switch (query->scope) {
    case SCOPE_SMOOTHED:
        fprintf(out, "per %s, smoothing %" PRIu32, frame, query->smoothing);
        break;
    case SCOPE_FRAME:
        fprintf(out, "%s %" PRIu64 " at %s, %s", frame, summary->frame.number,
                number_local_time(summary->frame.start_unix_ns).text,
                number_duration((double)summary->frame.length_ns).text);
        break;
    case SCOPE_RANGE:
        fprintf(out, "%ss %" PRIu64 " to %" PRIu64, frame, query->frame, query->last_frame);
        break;
    default:
        write_run(summary, out);
    }
}

void caption_write_title(const struct query *query, const struct summary *summary, FILE *out)
{
    caption_write_processes(summary, out);
    if (query->selection.thread != 0) {
        fprintf(out, ", thread %" PRIu32, query->selection.thread);
    } else if (query->selection.channel && *query->selection.channel) {
        fputs(", channel ", out);
        write_printable(query->selection.channel, out);
    }
    fputs(": ", out);
    write_scope(query, summary, out);
    if (summary->clock && *summary->clock) {
        fputs(", ", out);
        write_printable(summary->clock, out);
        fputs(" clock", out);
    }
    fputc('\n', out);
}

static void write_unclean_ends(const struct summary *summary, FILE *out)
{
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        if (process->state == SESSION_LOST || process->state == SESSION_CUT) {
            fputs("Warning: ", out);
            write_process(process, out);
            fputs(process->state == SESSION_LOST
                      ? " ended without a goodbye, so its last frames may be missing.\n"
                      : " has a recording that was cut; it is read up to its last whole frame.\n",
                  out);
        }
    }
}

void caption_write_warnings(const struct summary *summary, FILE *out)
{
    write_unclean_ends(summary, out);
    if (summary->lost_frames > 0) {
        fprintf(out, "Gaps: %" PRIu64 " frame%s lost on the way, and counted in the totals only.\n",
                summary->lost_frames, plural(summary->lost_frames));
    }
    for (size_t i = 0; i < summary->problems.count; i++) {
        const struct problem *problem = &summary->problems.items[i];
        fputs("Problem: ", out);
        write_printable(problem->kind, out);
        fprintf(out, ", %" PRIu64 " time%s", problem->count, plural(problem->count));
        if (problem->explanation && *problem->explanation) {
            fputs(": ", out);
            write_printable(problem->explanation, out);
        }
        fputc('\n', out);
    }
    if (summary->stalled_ns > 0) {
        fprintf(out, "Warning: the program has marked no frame for %s.\n",
                number_duration((double)summary->stalled_ns).text);
    }
}
