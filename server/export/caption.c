#include "server/export/caption.h"

#include "protocol/short_name.h"
#include "protocol/text.h"
#include "server/export/table.h"

#include <inttypes.h>
#include <string.h>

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

void caption_write_stretch(const struct summary *summary, FILE *out)
{
    struct number from = number_local_time(summary->stretch.from_ns);
    struct number to = number_local_time(summary->stretch.to_ns);
    size_t date_length = strcspn(to.text, " ") + 1;
    fprintf(out, "%.*s to %s", (int)(strrchr(from.text, ' ') - from.text), from.text,
            to.text + (strncmp(from.text, to.text, date_length) == 0 ? date_length : 0));
}

static void write_run(const struct summary *summary, FILE *out)
{
    if (summary->stretch.to_ns) {
        caption_write_stretch(summary, out);
        fputs(", ", out);
    } else {
        fputs(summary->was_reset ? "since the reset, " : "whole run, ", out);
    }
    if (!summary->automatic_frames) {
        fprintf(out, "%" PRIu64 " frame%s in ", summary->frames, plural(summary->frames));
    }
    fputs(number_duration(summary->duration_ns).text, out);
    fputs(summary_process_count(summary) > 1 ? " added up" : "", out);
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

struct failure caption_functions(const struct summary *summary, bool are_off)
{
    enum { NAME_BYTES = 60, ROOM_AT_END = NAME_BYTES + 52 };
    const struct partial_functions *functions =
        are_off ? &summary->functions_off : &summary->functions_late;
    struct failure line = {""};
    if (functions->count == 0) {
        return line;
    }
    failure_set(
        &line,
        !are_off ? "Functions with only the calls since they came on:"
        : summary->processes.count > 1
            ? "Functions that are off in some or all processes, and count there as their callers:"
            : "Functions that are off, and count as their callers:");
    size_t shown = 0;
    for (; shown < functions->listed.count && strlen(line.text) + ROOM_AT_END < sizeof line.text;
         shown++) {
        const struct zone_info *zone = &functions->listed.items[shown];
        struct short_name name = short_name_within(zone->name, NAME_BYTES);
        int length = (int)text_cut_length(name.text, NAME_BYTES);
        failure_set(&line, "%s%s %.*s%s", line.text, shown > 0 ? "," : "", length, name.text,
                    name.text[length] ? "..." : "");
        if (!are_off) {
            failure_set(&line, "%s (since %s)", line.text,
                        number_duration((double)zone->since_ns).text);
        }
    }
    if (functions->count > shown) {
        failure_set(&line, "%s and %zu more", line.text, functions->count - shown);
    }
    return line;
}

void caption_write_functions(const struct summary *summary, const char *prefix, FILE *out)
{
    for (int are_off = 0; are_off < 2; are_off++) {
        struct failure line = caption_functions(summary, are_off);
        if (*line.text) {
            fputs(prefix, out);
            write_printable(line.text, out);
            fputs(".\n", out);
        }
    }
}

void caption_write_missing(const char *subject, const char *missing, FILE *out)
{
    if (missing) {
        fprintf(out, "Warning: %s is incomplete: ", subject);
        write_printable(missing, out);
        fputs(".\n", out);
    }
}

void caption_write_warnings(const struct summary *summary, FILE *out)
{
    caption_write_functions(summary, "", out);
    write_unclean_ends(summary, out);
    if (summary->stretch.to_ns) {
        caption_write_missing("the stretch", summary_missing(summary, false), out);
    }
    if (summary->stretch.has_aged && !summary->automatic_frames) {
        fputs("Some of these frames have aged out, so zones have no figures per frame.\n", out);
    }
    if (summary->lost_frames > 0) {
        fprintf(out,
                "Gaps: %" PRIu64
                " frame%s lost on the way or aged out, and counted in the totals only.\n",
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
