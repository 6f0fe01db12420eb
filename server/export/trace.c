/* The `trace` format: the kept timelines as Chrome trace events. */
#include "server/export/ask.h"
#include "server/export/json.h"

#include <float.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A row of the trace. Fibers can share a name and a thread, so their order tells them apart. */
struct track {
    uint64_t session;
    uint32_t thread;
    const char *name;
    uint32_t namesake;

    uint32_t id;
    uint64_t last_timeline; /* for the first of its namesakes: how many that timeline has used */
    uint32_t namesakes_used;
};

struct trace {
    struct json *json;
    uint64_t origin_unix_ns;
    void *tracks; /* a tsearch tree, whose items are in `arena` */
    struct arena arena;
    uint32_t track_count;
    uint64_t timeline_count;
};

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left, *b = right;
    if (a->session != b->session) {
        return a->session < b->session ? -1 : 1;
    }
    if (a->thread != b->thread) {
        return a->thread < b->thread ? -1 : 1;
    }
    if (a->namesake != b->namesake) {
        return a->namesake < b->namesake ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

static void begin_event(struct json *json, const char *phase, const char *name, uint32_t pid,
                        uint32_t track)
{
    json_begin_object(json, NULL);
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_integer(json, "pid", pid);
    json_integer(json, "tid", track);
}

static void write_name(struct json *json, const char *what, uint32_t pid, uint32_t track,
                       const char *name)
{
    begin_event(json, "M", what, pid, track);
    json_begin_object(json, "args");
    json_text(json, "name", name);
    json_end_object(json);
    json_end_object(json);
}

static struct track *track_for(struct trace *trace, struct track wanted, uint32_t pid)
{
    struct track **found = tfind(&wanted, &trace->tracks, compare_tracks);
    if (found) {
        return *found;
    }
    struct track *track = arena_array(&trace->arena, 1, sizeof *track);
    wanted.name = arena_text(&trace->arena, wanted.name);
    if (!track || !wanted.name) {
        return NULL;
    }
    *track = wanted;
    track->id = ++trace->track_count;
    write_name(trace->json, "thread_name", pid, track->id, track->name);
    return tsearch(track, &trace->tracks, compare_tracks) ? track : NULL;
}

/* Returns the id of the lane's track, or 0 out of memory. */
static uint32_t claim_track(struct trace *trace, const struct session_row *process,
                            const struct lane *lane)
{
    struct track wanted = {.session = process->id, .thread = lane->thread, .name = lane->name};
    struct track *first = track_for(trace, wanted, process->pid);
    if (!first) {
        return 0;
    }
    if (first->last_timeline != trace->timeline_count) {
        first->last_timeline = trace->timeline_count;
        first->namesakes_used = 0;
    }
    wanted.namesake = first->namesakes_used++;
    struct track *track = track_for(trace, wanted, process->pid);
    return track ? track->id : 0;
}

/* One timeline, and where its events go. */
struct placement {
    const struct timeline_row *timeline;
    uint32_t pid;
    uint32_t *tracks; /* for each lane */
    uint64_t start_ns;
};

static double microseconds(uint64_t ns)
{
    return (double)ns / 1e3;
}

static uint64_t end_of(const struct span *span)
{
    return span->offset_ns + span->length_ns;
}

/* Marks each span that ends just as its caller or the frame does, or as the next span starts. */
static bool find_shared_ends(const struct timeline_row *timeline, bool *shared)
{
    const struct span *spans = timeline->spans.items;
    size_t *open = calloc(timeline->spans.count + 1, sizeof *open);
    size_t depth = 0;
    for (size_t i = 0; open && i < timeline->spans.count; i++) {
        if (spans[i].length_ns == 0) {
            continue;
        }
        for (; depth > 0; depth--) {
            const struct span *last = &spans[open[depth - 1]];
            if (last->channel == spans[i].channel && last->depth < spans[i].depth) {
                break;
            }
            shared[open[depth - 1]] |=
                last->channel == spans[i].channel && end_of(last) == spans[i].offset_ns;
        }
        shared[i] = end_of(&spans[i]) == timeline->frame.length_ns ||
                    (depth > 0 && end_of(&spans[i]) == end_of(&spans[open[depth - 1]]));
        open[depth++] = i;
    }
    bool found = open != NULL;
    free(open);
    return found;
}

/*
 * Readers shift and add times as doubles, and misnest spans whose shared end then differs in its
 * last bit. Such a span therefore ends a few bits early: the deeper, the earlier. They also
 * misnest a span of no length that touches another, so that one is written as an instant.
 */
static void write_span(struct json *json, const struct placement *place, const struct span *span,
                       const struct zone_info *zone, bool shares_end)
{
    double start_us = microseconds(place->start_ns + span->offset_ns);
    double length_us = microseconds(span->length_ns);
    if (shares_end) {
        length_us -= (start_us + length_us) * 8 * DBL_EPSILON * (double)(span->depth + 1);
    }
    bool lasts = start_us + length_us > start_us;
    begin_event(json, lasts ? "X" : "i", zone->name, place->pid, place->tracks[span->channel]);
    json_text(json, "cat", zone->flags & ZONE_WAIT ? "wait" : "zone");
    json_number(json, "ts", number_exact(start_us));
    if (lasts) {
        json_number(json, "dur", number_exact(length_us));
    } else {
        json_text(json, "s", "t");
    }
    json_end_object(json);
}

static void write_remarks(struct json *json, const struct placement *place, const char *category,
                          const struct remark *remarks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        begin_event(json, "i", remarks[i].text, place->pid, place->tracks[remarks[i].channel]);
        json_text(json, "cat", category);
        json_text(json, "s", "t");
        json_number(json, "ts", number_exact(microseconds(place->start_ns + remarks[i].offset_ns)));
        json_end_object(json);
    }
}

static void write_frame_mark(struct json *json, const struct placement *place)
{
    const struct timeline_row *timeline = place->timeline;
    char name[sizeof "frame 18446744073709551615"];
    snprintf(name, sizeof name, "frame %" PRIu64, timeline->frame.number);
    begin_event(json, "i", name, place->pid, 0);
    json_text(json, "cat", "frame");
    json_text(json, "s", "p");
    json_number(json, "ts", number_exact(microseconds(place->start_ns)));
    json_begin_object(json, "args");
    json_ms(json, "length_ms", (double)timeline->frame.length_ns);
    json_bool(json, "hitch", timeline->frame.marks & MARK_HITCH);
    json_bool(json, "captured", timeline->flags & TIMELINE_CAPTURED);
    json_bool(json, "cut_short", timeline->flags & TIMELINE_CUT);
    json_end_object(json);
    json_end_object(json);
}

static bool write_timeline(struct trace *trace, const struct answer *answer,
                           const struct timeline_row *timeline)
{
    const struct session_row *process = &answer->summary.processes.items[timeline->process];
    uint64_t start_unix_ns = timeline->frame.start_unix_ns;
    struct placement place = {
        .timeline = timeline,
        .pid = process->pid,
        .tracks = calloc(timeline->lanes.count + 1, sizeof(uint32_t)),
        .start_ns =
            start_unix_ns > trace->origin_unix_ns ? start_unix_ns - trace->origin_unix_ns : 0,
    };
    trace->timeline_count++;
    bool *shared_ends = calloc(timeline->spans.count + 1, sizeof *shared_ends);
    bool placed = place.tracks && shared_ends && find_shared_ends(timeline, shared_ends);
    for (size_t i = 0; placed && i < timeline->lanes.count; i++) {
        place.tracks[i] = claim_track(trace, process, &timeline->lanes.items[i]);
        placed = place.tracks[i] != 0;
    }
    if (placed) {
        write_frame_mark(trace->json, &place);
        for (size_t i = 0; i < timeline->spans.count; i++) {
            const struct span *span = &timeline->spans.items[i];
            write_span(trace->json, &place, span, &answer->frame_zones.items[span->zone],
                       shared_ends[i]);
        }
        write_remarks(trace->json, &place, "note", timeline->notes.items, timeline->notes.count);
        write_remarks(trace->json, &place, "message", timeline->messages.items,
                      timeline->messages.count);
    }
    free(shared_ends);
    free(place.tracks);
    return placed;
}

static void write_head(struct trace *trace, const struct summary *summary)
{
    trace->origin_unix_ns =
        summary->processes.count ? summary->processes.items->started_unix_ns : 0;
    json_begin_object(trace->json, NULL);
    json_text(trace->json, "displayTimeUnit", "ms");
    json_begin_array(trace->json, "traceEvents");
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        write_name(trace->json, "process_name", process->pid, 0, process->name);
    }
}

static bool write_page(void *context, const struct query *query, const struct answer *answer,
                       struct failure *failure)
{
    struct trace *trace = context;
    if (query->cursor == 0) {
        write_head(trace, &answer->summary);
    }
    for (size_t i = 0; i < answer->timelines.count; i++) {
        if (!write_timeline(trace, answer, &answer->timelines.items[i])) {
            return FAIL(failure, "out of memory");
        }
    }
    if (answer->next_cursor == 0) {
        json_end_array(trace->json);
        json_end_object(trace->json);
    }
    return true;
}

static void leave_to_arena(void *track)
{
    (void)track;
}

bool export_trace(struct asker asker, const struct query *query, FILE *out, struct failure *failure)
{
    struct trace trace = {.json = json_open(out, false, failure)};
    if (!trace.json) {
        return false;
    }
    struct query whole = *query;
    whole.window_offset_ns = whole.window_length_ns = whole.resolution_ns = 0;
    bool written = export_pages(asker, &whole, PART_TIMELINES, write_page, &trace, out, failure);
    json_close(trace.json);
    tdestroy(trace.tracks, leave_to_arena);
    arena_release(&trace.arena);
    if (written) {
        fputc('\n', out);
    }
    return written && export_flush(out, failure);
}
