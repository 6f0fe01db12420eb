/* The `trace` format: asks for the kept timelines, and writes them as Chrome trace events. */
#include "server/export/ask.h"
#include "server/export/trace_timeline.h"

struct paging {
    struct trace trace;
    LIST(uint64_t) frameless; /* the ids of the sessions, if they mark no frames */
    bool has_head, is_last;
};

static void write_head(struct trace *trace, const struct summary *summary)
{
    trace->origin_unix_ns =
        summary->processes.count ? summary->processes.items->started_unix_ns : 0;
    json_begin_object(trace->json, NULL);
    json_text(trace->json, "displayTimeUnit", "ms");
    json_begin_array(trace->json, "traceEvents");
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        trace_write_name(trace->json, "process_name", process->pid, 0, process->name);
    }
}

static bool note_frameless(struct paging *paging, const struct answer *answer)
{
    const struct summary *summary = &answer->summary;
    size_t count =
        summary->automatic_frames && answer->counters.count ? summary->processes.count : 0;
    paging->frameless.items =
        arena_array(&paging->trace.arena, count, sizeof *paging->frameless.items);
    for (size_t i = 0; paging->frameless.items && i < count; i++) {
        paging->frameless.items[paging->frameless.count++] = summary->processes.items[i].id;
    }
    return paging->frameless.items;
}

/* A program without frames has no timelines to carry its counters. */
static bool write_counters_page(void *context, const struct query *query,
                                const struct answer *answer, struct failure *failure)
{
    const struct trace *trace = context;
    (void)query, (void)failure;
    for (size_t i = 0; answer->summary.processes.count > 0 && i < answer->frames.count; i++) {
        const struct frame_row *row = &answer->frames.items[i];
        uint64_t end_ns = row->frame.start_unix_ns + row->frame.length_ns;
        uint64_t at_ns = end_ns > trace->origin_unix_ns ? end_ns - trace->origin_unix_ns : 0;
        for (size_t k = 0; k < row->counters.count; k++) {
            const struct counter_cell *cell = &row->counters.items[k];
            trace_write_reading(trace->json, answer->summary.processes.items->pid, at_ns,
                                &(struct reading_row){cell->name, 0, cell->last, cell->unit});
        }
    }
    return true;
}

static bool write_page(void *context, const struct query *query, const struct answer *answer,
                       struct failure *failure)
{
    struct paging *paging = context;
    struct trace *trace = &paging->trace;
    (void)query;
    if (!paging->has_head) {
        paging->has_head = true;
        write_head(trace, &answer->summary);
        if (!note_frameless(paging, answer)) {
            return FAIL(failure, "out of memory");
        }
    }
    for (size_t i = 0; i < answer->timelines.count; i++) {
        if (!trace_write_timeline(trace, answer, &answer->timelines.items[i])) {
            return FAIL(failure, "out of memory");
        }
    }
    if (paging->is_last) {
        for (struct track *track = trace->last_track; track; track = track->next) {
            track_close_old_spans(trace->json, track);
        }
        json_end_array(trace->json);
        json_end_object(trace->json);
    }
    return true;
}

bool export_trace(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    struct paging paging = {.trace.json = json_open(out, false, failure)};
    if (!paging.trace.json) {
        return false;
    }
    struct query whole = *query;
    whole.window_offset_ns = whole.window_length_ns = whole.resolution_ns = 0;
    whole.neighbours = 0;
    bool spans_time = query->scope == SCOPE_RUN || query->scope == SCOPE_STRETCH;
    bool written = query->calls ||
                   export_pages(asker, &whole, PART_TIMELINES | (spans_time ? PART_COUNTERS : 0U),
                                write_page, &paging, out, failure);
    whole.reset = false;
    for (size_t i = 0; written && i < paging.frameless.count; i++) {
        struct query one = whole;
        one.selection.session = paging.frameless.items[i];
        written = export_pages(asker, &one, PART_FRAMES | PART_COUNTERS, write_counters_page,
                               &paging.trace, out, failure);
    }
    /* Last come the calls that were asked for, or else those over the program's limit. */
    whole.calls = query->calls || !spans_time ? query->calls : CALLS_OVER_LIMIT;
    paging.is_last = true;
    written = written &&
              export_pages(asker, &whole, PART_CALL_TIMELINES, write_page, &paging, out, failure);
    json_close(paging.trace.json);
    trace_release(&paging.trace);
    if (written) {
        fputc('\n', out);
    }
    return written && export_flush(out, failure);
}
